/* A controller's scan loop around an exported classifier. The readings here are made up. */

#include <math.h>
#include <stdio.h>

#include "bed.h"

#define N_SCANS 16

/* Stands in for the controller's I/O: one noisy reading, a real cooling, then a broken thermocouple. */
static void read_sensors(int scan, bed_inputs_t *in)
{
    static const float inlet[N_SCANS] = {
        421.0f, 420.5f, 420.0f, 398.0f, 419.0f, 409.0f, 401.5f, 397.0f,
        395.5f, 394.0f, NAN,    NAN,    418.0f, 419.5f, 420.0f, 420.5f,
    };

    in->t_inlet = inlet[scan];
    in->t_outlet = 612.0f;
    in->mode = BED_MODE_RUN;
}

int main(void)
{
    static bed_debounce_t filter; /* All zeros, as it must start. */
    bed_class_t shown = BED_UNDECIDED;

    for (int scan = 0; scan < N_SCANS; scan++) {
        bed_inputs_t in;
        bed_result_t result;

        read_sensors(scan, &in);
        result = bed_debounce(&filter, bed_classify(&in));
        if (result.label == shown) {
            continue;
        }
        shown = result.label;
        if (shown == BED_UNDECIDED) {
            printf("scan %2d: undecided, check %s\n", scan, bed_input_text(result.failed_input));
        } else {
            printf("scan %2d: %s (rule %u)\n", scan, bed_label_text(shown), (unsigned)result.rule);
        }
    }
    return 0;
}
