// Wires a heap to its log and its probes.
#include "runtime/options.hpp"
#include "runtime/values.hpp"

#include <tactus/runtime.h>
#include <tactus/usdt.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

namespace tactus::runtime {
namespace {

using Arguments = std::vector<std::string>;

void tell(tactus_error *error, const char *why) {
    if (error != nullptr) {
        std::snprintf(error->message, sizeof error->message, "%s", why);
    }
}

void add_words(Arguments &arguments, const char *text, const std::string &source) {
    const auto words = split_words(text != nullptr ? text : "");
    if (!words) {
        throw BadOption("a quote is not closed in " + source);
    }
    arguments.append_range(*words);
}

void add_environment(Arguments &arguments) {
    constexpr const char *variable = "TACTUS_OPTIONS";
    Arguments words;
    add_words(words, secure_getenv(variable), variable);
    for (const std::string &word : words) {
        try {
            parse_options({word}, tactus_config{});
        } catch (const BadOption &failure) { // whoever reads the message may not know of it
            throw BadOption(std::string(variable) + ": " + failure.what());
        }
        arguments.push_back(word);
    }
}

struct Wiring {
    const Settings &settings;
    std::unique_ptr<tactus_log, void (*)(tactus_log *)> log;
    tactus_error error{"there is no memory for the heap's subscribers"};
    bool connected = false;
};

// The log starts only now, so that a heap that cannot be made disturbs no file.
void connect(J9HookInterface **hooks, void *data) {
    Wiring &wiring = *static_cast<Wiring *>(data);
    const Settings &settings = wiring.settings;
    tactus_log_config log = settings.log;
    log.file = settings.log_file ? settings.log_file->c_str() : nullptr;
    const bool logs = settings.verbose || settings.log_file;
    wiring.connected = tactus_usdt_attach(hooks) &&
                       tactus_log_attach(wiring.log.get(), hooks, nullptr) &&
                       (!logs || tactus_log_start(wiring.log.get(), &log, &wiring.error));
    if (wiring.connected && settings.heap.subscribe != nullptr) {
        settings.heap.subscribe(hooks, settings.heap.subscribe_data);
    }
}

tactus_heap *create(const Arguments &arguments, const tactus_config *base, tactus_error *error) {
    const Settings settings =
        parse_options(arguments, base != nullptr ? *base : tactus_config_default());
    for (const std::string &warning : settings.warnings) {
        std::fprintf(stderr, "tactus: warning: %s\n", warning.c_str());
    }
    tactus_config config = settings.heap;
    std::vector<const char *> vmargs(config.vmargs, config.vmargs + config.vmarg_count);
    for (const std::string &argument : settings.vmargs) {
        vmargs.push_back(argument.c_str());
    }
    Wiring wiring{settings, {tactus_log_create(), tactus_log_destroy}};
    if (wiring.log == nullptr) {
        throw std::bad_alloc();
    }
    config.vmargs = vmargs.data();
    config.vmarg_count = vmargs.size();
    config.subscribe = connect;
    config.subscribe_data = &wiring;

    tactus_heap *heap = tactus_heap_create(&config, error);
    if (heap == nullptr) {
        return nullptr;
    }
    const auto destroy_log = [](void *log) { tactus_log_destroy(static_cast<tactus_log *>(log)); };
    if (!wiring.connected || !tactus_heap_at_destroy(heap, destroy_log, wiring.log.get())) {
        tactus_heap_destroy(heap);
        tell(error, wiring.error.message);
        return nullptr;
    }
    [[maybe_unused]] const tactus_log *now_the_heaps = wiring.log.release();
    return heap;
}

template <class Gather>
tactus_heap *create_from(Gather &&gather, const tactus_config *base, tactus_error *error) try {
    Arguments arguments;
    gather(arguments);
    return create(arguments, base, error);
} catch (const BadOption &failure) {
    tell(error, failure.what());
    return nullptr;
} catch (const std::bad_alloc &) {
    tell(error, "there is no memory for the heap's options and log");
    return nullptr;
}

} // namespace
} // namespace tactus::runtime

using namespace tactus::runtime;

tactus_heap *tactus_runtime_create(const char *options, const tactus_config *base,
                                   tactus_error *error) {
    const auto gather = [&](Arguments &arguments) {
        add_words(arguments, options, "the options");
        add_environment(arguments);
    };
    return create_from(gather, base, error);
}

tactus_heap *tactus_runtime_create_argv(size_t count, const char *const *arguments,
                                        const tactus_config *base, tactus_error *error) {
    const auto gather = [&](Arguments &all) {
        add_environment(all);
        all.insert(all.end(), arguments, arguments + count);
    };
    return create_from(gather, base, error);
}

tactus_log *tactus_runtime_log(tactus_heap *heap) { return tactus_log_of(tactus_heap_hooks(heap)); }

bool tactus_runtime_is_option(const char *argument) {
    const std::string_view text = argument;
    return text.starts_with("-X") || text.starts_with("-verbose");
}

const char *tactus_runtime_usage() try {
    static const std::string text = usage();
    return text.c_str();
} catch (const std::bad_alloc &) {
    return "";
}
