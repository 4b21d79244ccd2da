/* Prints this machine's limits on all its cores, as JSON: multiply-adds a second, and bytes a
 * second when reading, or updating in place, an array of each size given in bytes. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* The widest vector that this CPU has. A wider one would not stay in its registers. */
typedef double vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

enum { CHAINS = 12, LANES = sizeof(vector) / sizeof(double), TRIES = 5 };
static const double BYTES_PER_TRY = 4e9;

static volatile double sink;

static double multiply_adds_per_second(void) {
    const long rounds = 20000000;
    double began = omp_get_wtime();
#pragma omp parallel
    {
        vector sum[CHAINS], factor = (vector){0} + (0.999 + sink * 0);
        for (int k = 0; k < CHAINS; k++)
            sum[k] = (vector){0} + (double)k;
        for (long round = 0; round < rounds; round++)
            for (int k = 0; k < CHAINS; k++)
                sum[k] = sum[k] * factor + 1.0;
        for (int k = 0; k < CHAINS; k++)
            sink = sum[k][k % LANES];
    }
    return (double)rounds * CHAINS * LANES * omp_get_max_threads() / (omp_get_wtime() - began);
}

/* Counts each byte once, even if it is both read and written. */
static double bytes_per_second(vector *array, size_t count, int update) {
    long passes = 1 + (long)(BYTES_PER_TRY / (double)(count * sizeof(vector)));
    double began = omp_get_wtime();
#pragma omp parallel
    for (long pass = 0; pass < passes; pass++) {
        vector sum[4] = {0};
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < count / 4; i++)
            for (size_t k = 0; k < 4; k++) {
                if (update)
                    array[4 * i + k] += 1.0;
                else
                    sum[k] += array[4 * i + k];
            }
        vector total = sum[0] + sum[1] + sum[2] + sum[3];
        if (total[0] + total[LANES - 1] < 0)
            sink = total[0];
    }
    return (double)passes * (double)(count * sizeof(vector)) / (omp_get_wtime() - began);
}

int main(int count, char **sizes) {
    double peak = 0;
    for (int try = 0; try < TRIES; try++) {
        double rate = multiply_adds_per_second();
        peak = rate > peak ? rate : peak;
    }
    printf("{\"multiply_adds\": %g", peak);
    for (int k = 1; k < count; k++) {
        size_t length = strtoull(sizes[k], NULL, 10) / sizeof(vector);
        vector *array = aligned_alloc(sizeof(vector), length * sizeof(vector));
        if (!array)
            return 1;
#pragma omp parallel for schedule(static)
        for (size_t i = 0; i < length; i++)
            array[i] = (vector){0};
        double best[2] = {0, 0};
        for (int try = 0; try < 2 * TRIES; try++) {
            double rate = bytes_per_second(array, length, try % 2);
            best[try % 2] = rate > best[try % 2] ? rate : best[try % 2];
        }
        printf(", \"%s\": {\"read\": %g, \"update\": %g}", sizes[k], best[0], best[1]);
        free(array);
    }
    puts("}");
    return 0;
}
