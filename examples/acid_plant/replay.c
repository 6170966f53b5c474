/* Replay logged readings through the exported step function, as a controller that scans every second would.
 * A line holds the time, whether to print it, the true state and the model's inputs in order. A failed reading
 * is "nan". */

#include <stdio.h>
#include <string.h>

#include "acid.h"

/* Every input of this plant is a float, so the struct can be filled without naming its fields,
 * which change with the rules. A controller would assign each by name. */
#define N_INPUTS (sizeof(acid_inputs_t) / sizeof(float))

#define SCAN_MS 1000U

int main(void)
{
    static acid_state_t memory; /* All zeros, as it must start. */
    int is_printed;
    acid_class_t shown = ACID_UNDECIDED;
    char time[32], state[32], last_state[32] = "";

    while (scanf("%31s %d %31s", time, &is_printed, state) == 3) {
        float readings[N_INPUTS];
        acid_inputs_t inputs;
        acid_result_t result;
        size_t index;

        for (index = 0; index < N_INPUTS; index++) {
            if (scanf("%f", &readings[index]) != 1) {
                return 1;
            }
        }
        memcpy(&inputs, readings, sizeof inputs);
        result = acid_step(&memory, &inputs, SCAN_MS);
        /* The log has one row a period, so the other scans of that period see the same readings. */
        for (index = 1; index < ACID_PERIOD_MS / SCAN_MS; index++) {
            (void)acid_step(&memory, &inputs, SCAN_MS);
        }
        if (!is_printed) {
            continue;
        }

        if (strcmp(state, last_state) != 0) {
            printf("%s  the plant is in %s\n", time, state);
            strcpy(last_state, state);
        }
        if (result.label != shown && result.label == ACID_UNDECIDED) {
            printf("%s      C says undecided: check %s\n", time, acid_input_text(result.failed_input));
        } else if (result.label != shown) {
            printf("%s      C says %s, by rule %d\n", time, acid_label_text(result.label), (int)result.rule);
        }
        shown = result.label;
    }
    return 0;
}
