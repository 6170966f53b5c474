"""Build for microcontrollers and run on their emulators. The footprint benchmark uses this too."""

import re
import subprocess
from typing import NamedTuple

# The two words that a Cortex-M reads on reset. The FPU is off until CPACR switches it on.
ARM_MAIN = """
#include <stdio.h>
#include <stdlib.h>
extern void _start(void);
int selftest(void);
static void reset(void) {
#ifdef __ARM_FP
    *(volatile unsigned *)0xE000ED88 |= 0xFU << 20;
    __asm volatile("dsb; isb");
#endif
    _start();
}
__attribute__((section(".vectors"), used))
static void (*const vectors[])(void) = {(void (*)(void))0x20100000, reset};
int main(void) { printf("selftest=%03d\\n", selftest()); return 0; }
"""

# simavr prints what the UART sends, and stops when the CPU sleeps with interrupts off.
AVR_MAIN = """
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
int selftest(void);
static void put(char c) { while (!(UCSR0A & (1 << UDRE0))) {} UDR0 = c; }
int main(void) {
    int status = selftest();
    UCSR0B = 1 << TXEN0;
    for (const char *c = "selftest="; *c; c++) put(*c);
    put('0' + status / 100); put('0' + status / 10 % 10); put('0' + status % 10); put('\\n');
    cli(); sleep_mode();
}
"""


class Board(NamedTuple):
    compiler: list[str]
    linking: list[str]
    main: str
    emulator: list[str]


def _arm(machine, *flags):
    return Board(
        ["arm-none-eabi-gcc", "-mthumb", *flags],
        ["--specs=rdimon.specs", "-Wl,--section-start=.vectors=0"],
        ARM_MAIN,
        ["qemu-system-arm", "-M", machine, "-nographic", "-semihosting", "-kernel"],
    )


BOARDS = {
    # The AN385 is a Cortex-M3, which runs all of the M0's instructions.
    "Cortex-M0": _arm("mps2-an385", "-mcpu=cortex-m0"),
    "Cortex-M4F": _arm("mps2-an386", "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"),
    "ATmega328P": Board(
        ["avr-gcc", "-mmcu=atmega328p"], [], AVR_MAIN, ["simavr", "-m", "atmega328p", "-f", "16000000"]
    ),
}


class TooLarge(RuntimeError):
    """The program does not fit the board's memory."""


def run(*command, cwd=None):
    """Run a command that must succeed, and return all that it printed."""
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )
    if done.returncode:
        error = TooLarge if re.search("(fit in|within) region", done.stderr) else RuntimeError
        raise error(f"{command} gave status {done.returncode}:\n{done.stdout}{done.stderr[:4000]}")
    return done.stdout + done.stderr


def run_selftest(board, folder, name, flags=("-Os",)):
    """Return what the self-test's main returns on the board."""
    (folder / "board.c").write_text(board.main)
    run(*board.compiler, *flags, "-c", "-Dmain=selftest", f"{name}.c", f"{name}_selftest.c", cwd=folder)
    objects = f"{name}.o", f"{name}_selftest.o"
    run(*board.compiler, "-Os", *board.linking, "board.c", *objects, "-o", "board.elf", cwd=folder)
    return int(re.search(r"selftest=(\d{3})", run(*board.emulator, "board.elf", cwd=folder))[1])


def link_alone(board, source, entry, flags=("-Os",)):
    """Link one function with all that it needs, library code included, and return the image."""
    image = source.with_suffix(".elf")
    trimming = "-ffunction-sections", "-fdata-sections", "-nostartfiles", f"-Wl,--gc-sections,-e,{entry}"
    run(*board.compiler, *flags, *trimming, source, "-lm", "-o", image)
    return image
