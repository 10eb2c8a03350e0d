#include "feed/rank.h"

#include <math.h>

/* The logarithm of points that halve with age, which no age can round to zero. */
double rank_score(const struct counts *counts, int64_t age_ms, const struct rank_weights *weights)
{
    double points = 1 + (double)weights->likes * (double)counts->likes +
                    (double)weights->replies * (double)counts->replies +
                    (double)weights->reposts * (double)counts->reposts;
    return log2(points) - (double)age_ms / (double)weights->half_life_ms;
}
