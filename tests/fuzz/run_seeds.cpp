// Stands in for libFuzzer: feeds a fuzz target every file below the folders that are named.
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
    int seeds = 0;
    for (int folder = 1; folder < argc; ++folder) {
        for (const auto &entry : std::filesystem::recursive_directory_iterator(argv[folder])) {
            if (entry.is_regular_file()) {
                std::fprintf(stderr, "%s\n", entry.path().c_str());
                std::ifstream file(entry.path(), std::ios::binary);
                const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
                LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
                ++seeds;
            }
        }
    }
    return seeds > 0 ? 0 : 1;
}
