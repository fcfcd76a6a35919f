// tactus replay: a log's events, through the verbose handler or a user's library.
#include "analysis/range_gate.hpp"
#include "cli/commands.hpp"
#include "cli/output_file.hpp"
#include "cli/reading.hpp"

#include <tactus/verbose.h>

#include <dlfcn.h>

#include <atomic>

namespace tactus::cli {
namespace {

// The library stays loaded, so that its listeners outlive the hooks and it can report at exit.
void load_subscriber(const std::string &path, J9HookInterface **hooks) {
    // Without a slash, dlopen would look everywhere but the working directory.
    const std::string file = path.contains('/') ? path : "./" + path;
    void *library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (library == nullptr) {
        throw std::runtime_error(dlerror());
    }
    void *function = dlsym(library, "tactus_subscribe");
    dlclose(library);
    if (function == nullptr) {
        throw std::runtime_error(path + " does not export the C function "
                                        "void tactus_subscribe(J9HookInterface **hook)");
    }
    reinterpret_cast<void (*)(J9HookInterface **)>(function)(hooks);
}

// Writes the events as a log again.
class Rewriter {
public:
    Rewriter(Replay &replay, J9HookInterface **hooks, OutputFile &output) {
        const auto refuse = [this, &replay] {
            refused_ = true;
            replay.stop();
        };
        // A log without its header shows its policy only by its pauses.
        guards_[0] = subscribe<tactus_foreign_pause_event>(
            replay.hooks(), [refuse](const auto &) { refuse(); }, {J9HOOK_AGENTID_FIRST});
        guards_[1] = subscribe<MM_InitializedEvent>(
            replay.hooks(),
            [refuse](const auto &event) {
                const std::string_view policy = event.gcPolicy;
                if (!policy.empty() && !policy.ends_with("metronome")) {
                    refuse();
                }
            },
            {J9HOOK_AGENTID_FIRST});

        output_ = &output;
        tactus_log_config config{};
        config.sink = {write, nullptr, this};
        config.stall_ms = longest_stall_ms;
        config.buffered = true;
        tactus_error error{"the log handler could not start"};
        if (!log_ || !tactus_log_attach(log_.get(), hooks, nullptr) ||
            !tactus_log_start(log_.get(), &config, &error)) {
            throw std::runtime_error(error.message);
        }
    }

    void finish() {
        const bool whole = tactus_log_stop(log_.get());
        if (refused_) {
            throw std::runtime_error("only Metronome and Tactus logs can be written again; for "
                                     "another policy use --subscriber or `tactus export`");
        }
        if (!whole) {
            throw std::runtime_error("the log could not be written in full");
        }
    }

    // From here on, nothing is written.
    ~Rewriter() { refused_ = true; }

private:
    // A pager may leave a pipe full for as long as it likes.
    static constexpr std::uint64_t longest_stall_ms = std::uint64_t{30} * 24 * 3600 * 1000;

    // A failed write is left for the output file to report, since trying again would not help.
    static int write(void *data, const char *text, std::size_t size) {
        if (auto *self = static_cast<Rewriter *>(data); !self->refused_) {
            self->output_->write({text, size});
        }
        return 0;
    }

    OutputFile *output_ = nullptr;
    std::atomic<bool> refused_ = false;
    Subscription guards_[2];
    std::unique_ptr<tactus_log, void (*)(tactus_log *)> log_{tactus_log_create(),
                                                             tactus_log_destroy};
};

} // namespace

ExitCode replay(const Arguments &arguments) {
    std::vector<std::string> inputs = arguments.logs;
    inputs.push_back(arguments.subscriber);
    OutputFile output(arguments.output, inputs);
    Reading reading;
    if (output.is_terminal()) {
        reading.hide_progress();
    }
    J9HookInterface **hooks = reading.replay().hooks();
    std::optional<analysis::RangeGate> gate;
    if (!arguments.range.is_everything()) {
        hooks = gate.emplace(hooks, arguments.range).hooks();
    }
    std::optional<Rewriter> rewriter;
    if (arguments.has_output || arguments.subscriber.empty()) {
        rewriter.emplace(reading.replay(), hooks, output);
    }
    if (!arguments.subscriber.empty()) {
        load_subscriber(arguments.subscriber, hooks);
    }
    reading.read(arguments.logs);
    if (rewriter) {
        rewriter->finish();
    }
    output.commit();
    return success;
}

} // namespace tactus::cli
