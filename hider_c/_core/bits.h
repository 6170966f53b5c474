/* The only code that depends on the compiler or the CPU: counting and finding bits, wide vectors, prefetching. */
#ifndef HIDER_BITS_H
#define HIDER_BITS_H

#include <stddef.h>
#include <stdint.h>

/* The sum over words of popcount(a & b) * weight. Every weight fits an int32_t. */
typedef int64_t (*hider_weigh_fn)(const uint64_t *a, const uint64_t *b, const int64_t *weights, ptrdiff_t n);

enum { HIDER_PORTABLE, HIDER_POPCNT, HIDER_AVX2 };

/* The return type of a function that is compiled for AVX2 too, where the loader can choose between the two. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && defined(__GLIBC__)
#define HIDER_VECTORIZED_VOID __attribute__((target_clones("avx2", "default"))) void
#else
#define HIDER_VECTORIZED_VOID void
#endif

#ifdef _MSC_VER
#include <intrin.h>
static inline int hider_lowest_bit(uint64_t word)
{
    unsigned long index;
    _BitScanForward64(&index, word);
    return (int)index;
}
static inline void hider_prefetch(const void *address) { (void)address; }
#else
static inline void hider_prefetch(const void *address) { __builtin_prefetch(address); }
static inline int hider_lowest_bit(uint64_t word) { return __builtin_ctzll(word); }
#endif

static inline int hider_count_bits(uint64_t word)
{
    word -= (word >> 1) & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + ((word >> 2) & 0x3333333333333333u);
    return (int)((((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u) >> 56);
}

#define HIDER_WEIGH_WORDS(count_bits, first, total)             \
    for (ptrdiff_t word = first; word < n; word++)              \
        total += count_bits(a[word] & b[word]) * weights[word]; \
    return total

static inline int64_t hider_weigh_portable(const uint64_t *a, const uint64_t *b, const int64_t *weights, ptrdiff_t n)
{
    int64_t total = 0;
    HIDER_WEIGH_WORDS(hider_count_bits, 0, total);
}

#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>

__attribute__((target("popcnt")))
static inline int64_t hider_weigh_popcnt(const uint64_t *a, const uint64_t *b, const int64_t *weights, ptrdiff_t n)
{
    int64_t total = 0;
    HIDER_WEIGH_WORDS(__builtin_popcountll, 0, total);
}

__attribute__((target("avx2,popcnt")))
static inline int64_t hider_weigh_avx2(const uint64_t *a, const uint64_t *b, const int64_t *weights, ptrdiff_t n)
{
    int64_t total = 0;
    ptrdiff_t done = 0;
    if (n >= 16) {
        /* AVX2 has no popcount: look up each half byte, then add the bytes of each word. */
        const __m256i bits_in = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
        const __m256i half = _mm256_set1_epi8(0x0f);
        __m256i sums = _mm256_setzero_si256();
        int64_t lanes[4];
        for (; done + 4 <= n; done += 4) {
            __m256i both = _mm256_and_si256(_mm256_loadu_si256((const __m256i *)(a + done)),
                                            _mm256_loadu_si256((const __m256i *)(b + done)));
            __m256i low = _mm256_shuffle_epi8(bits_in, _mm256_and_si256(both, half));
            __m256i high = _mm256_shuffle_epi8(bits_in, _mm256_and_si256(_mm256_srli_epi16(both, 4), half));
            __m256i counts = _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
            sums = _mm256_add_epi64(sums, _mm256_mul_epi32(counts, _mm256_loadu_si256((const __m256i *)(weights + done))));
        }
        _mm256_storeu_si256((__m256i *)lanes, sums);
        total = lanes[0] + lanes[1] + lanes[2] + lanes[3];
    }
    HIDER_WEIGH_WORDS(__builtin_popcountll, done, total);
}
#endif

/* The fastest counter that this CPU has, up to the given level. All give the same sums. */
static inline hider_weigh_fn hider_choose_weigh(int level)
{
#if defined(__GNUC__) && defined(__x86_64__)
    if (level >= HIDER_POPCNT && __builtin_cpu_supports("popcnt"))
        return level >= HIDER_AVX2 && __builtin_cpu_supports("avx2") ? hider_weigh_avx2 : hider_weigh_popcnt;
#endif
    (void)level;
    return hider_weigh_portable;
}

#endif
