#include "tests/verbose/fixture.hpp"

#include "verbose/format/records.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace fixture {

namespace format = tactus::format;

Source::Source() : owner(tactus_log_create(), tactus_log_destroy), log(owner.get()) {
    BOOST_REQUIRE(log != nullptr && tactus_log_attach(log, hooks, nullptr));
}

void Source::start(const tactus_log_config &config) {
    tactus_error error{};
    BOOST_REQUIRE_MESSAGE(tactus_log_start(log, &config, &error), error.message);
}

void Source::start(const std::string &file, unsigned file_count, unsigned cycles_per_file) {
    tactus_log_config config{};
    config.file = file.c_str();
    config.file_count = file_count;
    config.cycles_per_file = cycles_per_file;
    start(config);
}

void Source::initialize(std::vector<const char *> vmargs) {
    MM_InitializedEvent event{};
    event.gcPolicy = "-Xgcpolicy:metronome";
    event.version = "test";
    event.maxHeapSize = 64 << 20;
    event.beat = 100;
    event.wallClockNs = int64_t{1'709'247'599} * 1'000'000'000; // 2024-02-29 22:59:59 UTC
    event.utcOffsetSeconds = 3600;
    event.vmargs = vmargs.data();
    event.vmargCount = vmargs.size();
    raise(event);
}

void Source::begin_pause(uint64_t stop_us) {
    MM_MetronomeIncrementStartEvent start{};
    start.exclusiveAccessTime = stop_us;
    raise(start);
}

void Source::end_pause(uint64_t length_ns, MM_MetronomeIncrementEndEvent end) {
    now += length_ns;
    ++pauses;
    raise(end);
}

void Source::resume() {
    if (resumes) {
        raise<tactus_mutators_resumed_event>();
    }
    now += 300 * us;
}

void Source::pause(uint64_t length_ns) {
    begin_pause();
    end_pause(length_ns);
    resume();
}

void Source::cycle(int pause_count) {
    raise<MM_MetronomeTriggerStartEvent>();
    raise<MM_GCCycleStartEvent>();
    for (int index = 0; index < pause_count; ++index) {
        begin_pause();
        if (index == 0) {
            raise<MM_MarkStartEvent>();
        }
        end_pause(100 * us);
        if (index == pause_count - 1) {
            raise<MM_GCPostCycleEndEvent>();
            raise<MM_MetronomeTriggerEndEvent>();
        }
        resume();
    }
}

tactus_log_status Source::status() const {
    tactus_log_status status;
    tactus_log_get_status(log, &status);
    return status;
}

tactus_log_config MemorySink::config() {
    tactus_log_config config{};
    config.sink.data = this;
    config.sink.write = [](void *data, const char *text, size_t size) {
        auto &sink = *static_cast<MemorySink *>(data);
        const int error = sink.before_write();
        const std::lock_guard lock(sink.mutex);
        sink.written.append(text, error == 0 ? size : 0);
        return error;
    };
    config.sink.close = [](void *data) { ++static_cast<MemorySink *>(data)->closes; };
    return config;
}

std::string MemorySink::text() {
    const std::lock_guard lock(mutex);
    return written;
}

CapturedStderr::CapturedStderr() : saved_(dup(STDERR_FILENO)) {
    const int file = open((folder_ / "stderr").c_str(), O_WRONLY | O_CREAT, 0600);
    dup2(file, STDERR_FILENO);
    close(file);
}

CapturedStderr::~CapturedStderr() {
    dup2(saved_, STDERR_FILENO);
    close(saved_);
}

size_t count(std::string_view text, std::string_view part) {
    size_t found = 0;
    for (size_t at = 0; (at = text.find(part, at)) != text.npos; at += part.size()) {
        ++found;
    }
    return found;
}

std::string stanzas_of(const std::string &log) {
    constexpr std::string_view before = "</initialized>\n\n";
    const size_t first = log.find(before) + before.size();
    std::istringstream lines(log.substr(first, log.find("</verbosegc>") - first));
    std::string stanzas;
    for (std::string line; std::getline(lines, line);) {
        stanzas += line.starts_with("<?") ? "" : line + '\n';
    }
    return stanzas;
}

static void for_each_record(const std::string &log, const std::function<void(UDATA, void *)> &use) {
    format::RecordDecoder decoder;
    std::istringstream lines(log);
    bool sound = true;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(format::records_open)) {
            const size_t first = format::records_open.size();
            sound = sound && line.ends_with(format::instruction_close) &&
                    decoder.decode(std::string_view(line).substr(first, line.size() - first - 2),
                                   [&](UDATA event, auto &payload) { use(event, &payload); });
        }
    }
    BOOST_REQUIRE(sound);
}

std::vector<UDATA> events_in(const std::string &log) {
    std::vector<UDATA> events;
    for_each_record(log, [&](UDATA event, void *) { events.push_back(event); });
    return events;
}

uint64_t pauses_in(const std::string &log) {
    return static_cast<uint64_t>(
        std::ranges::count(events_in(log), UDATA{J9HOOK_MM_PRIVATE_METRONOME_INCREMENT_END}));
}

bool is_well_formed(const std::string &log) {
    const support::TemporaryFolder folder;
    support::write_file(folder / "log", log);
    return support::run_shell("xmllint --noout " + support::shell_word(folder / "log")).exit_code ==
           0;
}

std::string rewritten(const std::string &log) {
    MemorySink sink;
    Source source;
    source.start(sink.config());
    J9HookInterface **hooks = source.hooks;
    for_each_record(
        log, [&](UDATA event, void *payload) { (*hooks)->J9HookDispatch(hooks, event, payload); });
    tactus_log_stop(source.log);
    return sink.text();
}

bool eventually(const std::function<bool()> &holds) {
    for (int tries = 0; tries < 15'000; ++tries) {
        if (holds()) {
            return true;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return false;
}

int in_child(const std::function<void()> &body) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        try {
            body();
        } catch (...) {
            _exit(1);
        }
        std::exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

} // namespace fixture
