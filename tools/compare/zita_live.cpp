/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* zita-live IR IN OUT estimate|measure
 *
 * Plays raw float stereo through zita-convolver at the pace of a sound card, and prints the CPU
 * seconds that all threads took meanwhile. IR has four channels: LL, LR, RL, RR. */
#include <zita-convolver.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace
{

using Samples = std::vector<float>;

constexpr unsigned channels = 2;
constexpr unsigned paths = channels * channels;
constexpr unsigned block = 128;
constexpr unsigned rate = 48000;

void require(bool condition, const std::string &what)
{
    if (!condition)
        throw std::runtime_error("cannot " + what);
}

Samples load(const std::string &path)
{
    Samples samples(std::filesystem::file_size(path) / sizeof(float));
    std::ifstream file(path, std::ios::binary);
    file.read(reinterpret_cast<char *>(samples.data()), samples.size() * sizeof(float));
    require(file.good(), "read " + path);
    return samples;
}

void save(const std::string &path, const Samples &samples)
{
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char *>(samples.data()), samples.size() * sizeof(float));
    require(file.flush().good(), "write " + path);
}

void start(Convproc &convolver, Samples &filter, bool measure_plans)
{
    const unsigned taps = filter.size() / paths;
    /* The first partition must equal the block, or latency is added. The largest last partition
     * and vector mode take the least time. */
    convolver.set_options(Convproc::OPT_VECTOR_MODE |
                          (measure_plans ? Convproc::OPT_FFTW_MEASURE : 0));
    require(convolver.configure(channels, channels, taps, block, block, Convproc::MAXPART, 1) == 0,
            "configure the convolver");
    for (unsigned path = 0; path < paths; path++)
        require(convolver.impdata_create(path / channels, path % channels, paths, &filter[path], 0,
                                         taps) == 0,
                "load the filter");
    require(convolver.start_process(0, SCHED_OTHER) == 0, "start the convolver");
    /* It does not wait for its threads, and gives wrong output until they run. */
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

void process_in_place(Convproc &convolver, float *frames)
{
    for (unsigned channel = 0; channel < channels; channel++) {
        float *input = convolver.inpdata(channel);
        for (unsigned frame = 0; frame < block; frame++)
            input[frame] = frames[frame * channels + channel];
    }
    convolver.process(true); /* waits for a late thread, instead of dropping its part */
    for (unsigned channel = 0; channel < channels; channel++) {
        const float *output = convolver.outdata(channel);
        for (unsigned frame = 0; frame < block; frame++)
            frames[frame * channels + channel] = output[frame];
    }
}

double play(Convproc &convolver, Samples &signal)
{
    const auto began = std::chrono::steady_clock::now();
    const std::clock_t cpu_before = std::clock();
    for (size_t frame = 0; frame + block <= signal.size() / channels; frame += block) {
        std::this_thread::sleep_until(began + std::chrono::duration<double>(double(frame) / rate));
        process_in_place(convolver, &signal[frame * channels]);
    }
    return double(std::clock() - cpu_before) / CLOCKS_PER_SEC;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 5) {
        std::fputs("usage: zita-live IR IN OUT estimate|measure\n", stderr);
        return 2;
    }
    try {
        Samples filter = load(argv[1]), signal = load(argv[2]);
        Convproc convolver;
        start(convolver, filter, std::string(argv[4]) == "measure");
        std::printf("%.6f\n", play(convolver, signal));
        save(argv[3], signal);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "zita-live: %s\n", error.what());
        return 1;
    }
    return 0;
}
