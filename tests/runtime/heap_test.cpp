// A running heap with its log.
#include "tests/support/files.hpp"

#include <tactus/replay.hpp>
#include <tactus/runtime.h>

#include <set>

using support::read_file;

namespace {

struct Node {
    Node *next;
    uint64_t payload[7];
};

// A heap on a virtual clock, which moves each time that it is read.
class Program {
public:
    explicit Program(const std::string &options) {
        tactus_config base = tactus_config_default();
        base.clock = {[](void *time) { return *static_cast<uint64_t *>(time) += 1000; }, &now};
        base.subscribe = subscribe;
        base.subscribe_data = this;
        tactus_error error{};
        heap = tactus_runtime_create(("-Xgcthreads1 " + options).c_str(), &base, &error);
        BOOST_REQUIRE_MESSAGE(heap != nullptr, error.message);
        mutator = tactus_attach(heap, "main");
        node_ = make_type(nullptr);
        list_ = tactus_root_create(mutator, nullptr);
    }
    Program(const Program &) = delete;
    Program &operator=(const Program &) = delete;
    ~Program() { tactus_heap_destroy(heap); }

    tactus_type *make_type(tactus_loader *loader) const {
        const size_t next = offsetof(Node, next);
        tactus_type_spec spec{};
        spec.name = "Node";
        spec.size = sizeof(Node);
        spec.layout = {&next, 1, nullptr, 0};
        spec.loader = loader;
        return tactus_type_create(mutator, &spec, nullptr);
    }

    bool push() {
        auto *node = static_cast<Node *>(tactus_alloc(mutator, node_));
        if (node != nullptr) {
            node->next = static_cast<Node *>(tactus_root_get(list_));
            tactus_root_set(mutator, list_, node);
        }
        return node != nullptr;
    }

    void drop_list() { tactus_root_set(mutator, list_, nullptr); }

    void churn(int nodes) {
        for (int index = 1; index <= nodes && push(); ++index) {
            if (index % 5000 == 0) {
                drop_list();
            }
        }
    }

    uint64_t now = 1'000'000'000;
    std::set<UDATA> events;
    tactus_heap *heap;
    tactus_mutator *mutator;

private:
    static void subscribe(J9HookInterface **hooks, void *program) {
        const auto note = [](J9HookInterface **, UDATA event, void *, void *data) {
            static_cast<Program *>(data)->events.insert(event);
        };
        for (UDATA event = 1; event < TACTUS_EVENT_COUNT; ++event) {
            (*hooks)->J9HookRegister(hooks, event, note, program);
        }
    }

    tactus_type *node_;
    tactus_root *list_;
};

struct InFolder {
    InFolder() { unsetenv("TACTUS_OPTIONS"); }
    InFolder(const InFolder &) = delete;
    InFolder &operator=(const InFolder &) = delete;
    ~InFolder() { unsetenv("TACTUS_OPTIONS"); }

    // Returns the events that were raised.
    [[nodiscard]] std::set<UDATA> provoke_every_event() const {
        Program program("-Xmx4m -XXgc:timeInterval=1s " + log_option);
        program.churn(100'000);

        program.make_type(tactus_loader_create(program.mutator, nullptr, nullptr, nullptr));
        tactus_collect(program.mutator);

        for (int pause = 0; pause < 600; ++pause) { // all in one window
            tactus_collect(program.mutator);
        }

        program.now -= 500'000'000;
        tactus_step(program.mutator, 1);

        while (program.push()) {
        }
        BOOST_TEST(read_file(file).contains("<out-of-memory "),
                   "written before the null came back");
        program.drop_list();
        tactus_collect(program.mutator);
        return program.events;
    }

    support::TemporaryFolder folder;
    std::string file = folder / "gc.xml";
    std::string log_option = "-Xverbosegclog:" + support::shell_word(file);
};

UDATA limit_of(tactus_heap *heap) {
    BOOST_REQUIRE(heap != nullptr);
    const UDATA limit = tactus_heap_initialized(heap)->maxHeapSize;
    tactus_heap_destroy(heap);
    return limit >> 20;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(logged_heap, InFolder)

BOOST_AUTO_TEST_CASE(a_running_heap_raises_all_seventeen_events) {
    const std::set<UDATA> events = provoke_every_event();
#define TACTUS_EXPECT(constant, Payload, Name, name) BOOST_TEST(events.contains(constant), #Name);
    TACTUS_GC_EVENTS(TACTUS_EXPECT)
#undef TACTUS_EXPECT
    const std::string log = read_file(file);
    for (const char *part :
         {"<trigger-start ", "<trigger-end ", "<cycle-start ", "<cycle-end ", "\"heartbeat\"",
          "reason=\"system GC\"", "reason=\"out of memory\"", "classesunloaded=\"1\"",
          "<utilization-tracker-overflow ", "<non-monotonic-time ", "</verbosegc>"}) {
        BOOST_TEST(log.contains(part), part);
    }
}

BOOST_AUTO_TEST_CASE(and_their_log_is_valid, *support::needs_reference_files()) {
    BOOST_TEST(provoke_every_event().size() >= 17U);
    const support::Outcome outcome = support::validate_log(file);
    BOOST_TEST(outcome.exit_code == 0, outcome.err);
}

BOOST_AUTO_TEST_CASE(and_each_file_of_it_replays_to_the_same_bytes) {
    log_option += ",9,250";
    file += ".003";
    BOOST_TEST(provoke_every_event().size() >= 17U);
    for (const char *name : {"gc.xml.001", "gc.xml.002", "gc.xml.003"}) {
        const std::string copy = folder / "copy.xml";
        tactus_log_config config{};
        config.file = copy.c_str();
        tactus::Replay replay;
        tactus_log *log = tactus_log_create();
        BOOST_TEST(tactus_log_attach(log, replay.hooks(), nullptr));
        BOOST_TEST(tactus_log_start(log, &config, nullptr));
        replay.read_file(folder / name);
        tactus_log_destroy(log);
        BOOST_TEST((read_file(copy) == read_file(folder / name)), name);
    }
}

BOOST_AUTO_TEST_CASE(the_same_program_and_seed_give_the_same_log) {
    const auto log_of = [&](const std::string &options) {
        Program(log_option + " -Xmx2m " + options).churn(options.empty() ? 200'000 : 3000);
        std::string log = read_file(file);
        BOOST_TEST(log.contains("\"heartbeat\""));
        return log;
    };
    const auto pauses_of = [](const std::string &log) {
        return log.substr(log.find("</initialized>"));
    };
    BOOST_TEST((log_of("") == log_of("")));
    BOOST_TEST((log_of("-Xgc:stress=1") == log_of("-Xgc:stress=1")));
    BOOST_TEST((pauses_of(log_of("-Xgc:stress=1")) != pauses_of(log_of("-Xgc:stress=2"))));
}

BOOST_AUTO_TEST_CASE(the_log_names_only_the_collectors_options) {
    setenv("TACTUS_OPTIONS", "-Xms1m -XX:Password=secret", 1);
    Program(log_option + " -verbose:gc").churn(1);
    const std::string log = read_file(file);
    BOOST_TEST(
        log.contains("<vmarg name=\"-verbose:gc\" />\n    <vmarg name=\"-Xms1m\" />\n  </vmargs>"));
    BOOST_TEST(!log.contains("secret"));
}

BOOST_AUTO_TEST_CASE(the_environment_overrides_the_program_but_not_the_command_line) {
    tactus_config base = tactus_config_default();
    base.max_bytes = 2 << 20;
    const char *const arguments[] = {"-Xmx5m"};
    BOOST_TEST(limit_of(tactus_runtime_create(nullptr, &base, nullptr)) == 2U);
    BOOST_TEST(limit_of(tactus_runtime_create("-Xmx3m", &base, nullptr)) == 3U);
    setenv("TACTUS_OPTIONS", "-Xmx4m", 1);
    BOOST_TEST(limit_of(tactus_runtime_create("-Xmx3m", &base, nullptr)) == 4U);
    BOOST_TEST(limit_of(tactus_runtime_create_argv(0, nullptr, &base, nullptr)) == 4U);
    BOOST_TEST(limit_of(tactus_runtime_create_argv(1, arguments, &base, nullptr)) == 5U);

    tactus_error error{};
    setenv("TACTUS_OPTIONS", "-Xmx4q", 1);
    BOOST_TEST(tactus_runtime_create(nullptr, nullptr, &error) == nullptr);
    BOOST_TEST(std::string(error.message).starts_with("TACTUS_OPTIONS: -Xmx4q: "));
}

BOOST_AUTO_TEST_CASE(a_heap_that_cannot_be_made_disturbs_no_file) {
    support::write_file(file, "earlier");
    tactus_config base = tactus_config_default();
    base.utilization = 0;
    BOOST_TEST(tactus_runtime_create(log_option.c_str(), &base, nullptr) == nullptr);
    BOOST_TEST(read_file(file) == "earlier");
}

BOOST_AUTO_TEST_CASE(logging_can_start_while_the_heap_runs) {
    Program other("");
    Program program("-Xmx2m");
    tactus_heap_set_quantum(program.heap, 250'000);
    program.churn(50'000);
    tactus_log *log = tactus_runtime_log(program.heap);
    BOOST_TEST(log != tactus_runtime_log(other.heap));
    tactus_log_config config{};
    config.file = file.c_str();
    BOOST_REQUIRE(tactus_log_start(log, &config, nullptr));
    tactus_collect(program.mutator);
    BOOST_TEST(tactus_log_flush(log));
    BOOST_TEST(read_file(file).contains(R"("beatsPerMeasure" value="250")"));
    BOOST_TEST(read_file(file).contains("system GC"));
}

BOOST_AUTO_TEST_SUITE_END()
