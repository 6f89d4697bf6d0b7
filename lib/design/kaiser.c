/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "design/kaiser.h"

#include <math.h>

double ffl_bessel_i0(double x_squared)
{
    double sum = 1;
    double term = 1;

    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= x_squared / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

ffl_kaiser ffl_kaiser_of(double radius, double beta)
{
    return (ffl_kaiser){radius, beta, ffl_bessel_i0(beta * beta)};
}

/* Kaiser's formula gives beta. The transition is then the whole main lobe of the window. */
ffl_kaiser ffl_kaiser_for(double width, double attenuation)
{
    const double beta = 0.1102 * (attenuation - 8.7);

    return ffl_kaiser_of(hypot(beta, M_PI) / (M_PI * width), beta);
}

double ffl_kaiser_at(const ffl_kaiser *window, double time)
{
    const double place = time / window->radius;

    if (fabs(place) >= 1)
        return 0;
    return ffl_bessel_i0(window->beta * window->beta * (1 - place * place)) / window->peak;
}

double ffl_sinc_at(double cutoff, double time)
{
    const double angle = 2 * M_PI * cutoff * time;

    return 2 * cutoff * (angle == 0 ? 1 : sin(angle) / angle);
}
