#include "bench/measure.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace tactus::bench {
namespace {

void require(bool succeeded, const std::string &what) {
    if (!succeeded) {
        throw std::system_error(errno, std::generic_category(), what);
    }
}

double cpu_seconds_of(const rusage &usage) {
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

double status_mib(const std::string &label) {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(label)) {
            return std::stod(line.substr(label.size())) / 1024;
        }
    }
    throw std::runtime_error("/proc/self/status has no " + label);
}

std::string read_to_end(int file) {
    std::string text;
    char buffer[65536];
    for (ssize_t count = 0; (count = read(file, buffer, sizeof buffer)) > 0;) {
        text.append(buffer, static_cast<size_t>(count));
    }
    return text;
}

} // namespace

double cpu_seconds() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return cpu_seconds_of(usage);
}

double resident_mib() { return status_mib("VmRSS:"); }
double peak_resident_mib() { return status_mib("VmHWM:"); }

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values.empty() ? 0 : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double percentile(std::vector<double> values, double share) {
    std::ranges::sort(values);
    const auto rank = static_cast<size_t>(std::ceil(share * static_cast<double>(values.size())));
    return values.empty() ? 0 : values[std::clamp<size_t>(rank, 1, values.size()) - 1];
}

ChildRun run_child(const std::vector<std::string> &arguments) {
    std::vector<char *> argv(arguments.size() + 1);
    std::ranges::transform(arguments, argv.begin(), [](const std::string &word) {
        return const_cast<char *>(word.c_str());
    });
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0, "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    const uint64_t start = now_ns();
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    std::string out = read_to_end(ends[0]);
    close(ends[0]);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start " + arguments[0]);
    }

    int status = 0;
    rusage usage{};
    require(wait4(child, &status, 0, &usage) == child, "wait4");
    if (status != 0) {
        std::string message;
        for (const std::string &word : arguments) {
            message += word + ' ';
        }
        throw std::runtime_error(
            message + (WIFEXITED(status) ? "exited with " + std::to_string(WEXITSTATUS(status))
                                         : "died of signal " + std::to_string(WTERMSIG(status))));
    }
    return {std::move(out), seconds_since(start), cpu_seconds_of(usage),
            static_cast<double>(usage.ru_maxrss) / 1024};
}

std::string sibling_program(const std::string &name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

ScratchFile::ScratchFile() : path_(std::filesystem::temp_directory_path() / "tactus-bench-XXXXXX") {
    const int file = mkstemp(path_.data());
    require(file >= 0, "cannot create " + path_);
    close(file);
}

ScratchFile::~ScratchFile() { unlink(path_.c_str()); }

} // namespace tactus::bench
