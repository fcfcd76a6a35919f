#include "instrument/text.hpp"

#include <tactus/instrument_tools.hpp>

#include <mutex>
#include <ostream>
#include <unordered_map>

namespace tactus::instrument {
namespace {

// Outermost first. `frames` is innermost first, and has one too many if the stack was cut.
void fold(std::string &stack, std::span<const StackFrame> frames) {
    stack.clear();
    if (frames.empty()) {
        stack = "[outside the guest]";
    } else if (frames.size() > AllocationProfile::max_frames) {
        stack = "[outer frames]";
        frames = frames.first(AllocationProfile::max_frames);
    }
    for (size_t i = frames.size(); i > 0; --i) {
        const StackFrame &frame = frames[i - 1];
        if (!stack.empty()) {
            stack += ';';
        }
        append_escaped(stack, frame.function, ';');
        stack += " (";
        append_escaped(stack, frame.source, ';');
        stack.append(1, ':').append(std::to_string(frame.line)).append(1, ')');
    }
}

} // namespace

struct AllocationProfile::Samples {
    struct LiveSample {
        Bytes *stack;
        uint64_t weight;
    };

    explicit Samples(J9HookInterface **heap_hooks) : hooks(heap_hooks) {}

    void add(Language &language, const tactus_allocation_sample_event &sample) {
        const std::lock_guard guard(lock);
        frames.clear();
        language.walk_stack(frames, max_frames + 1);
        fold(folded, frames);
        Bytes &bytes = by_stack[folded];
        live.insert({sample.sampleId, {&bytes, sample.weight}});
        bytes.allocated += sample.weight;
        bytes.live += sample.weight;
    }

    void remove(uint64_t sample_id) {
        const std::lock_guard guard(lock);
        if (const auto sample = live.extract(sample_id)) {
            sample.mapped().stack->live -= sample.mapped().weight;
        }
    }

    J9HookInterface **hooks;

    std::mutex lock; // any of the heap's threads may raise the events
    std::unordered_map<std::string, Bytes> by_stack;
    std::unordered_map<uint64_t, LiveSample> live;
    std::vector<StackFrame> frames; // this and the next are kept for their capacity
    std::string folded;

    Subscription allocations, deaths;
};

AllocationProfile::AllocationProfile(J9HookInterface **heap_hooks)
    : samples_(std::make_unique<Samples>(heap_hooks)) {}

AllocationProfile::~AllocationProfile() = default;

std::map<std::string, AllocationProfile::Bytes> AllocationProfile::stacks() const {
    const std::lock_guard guard(samples_->lock);
    return {samples_->by_stack.begin(), samples_->by_stack.end()};
}

void AllocationProfile::write_folded(std::ostream &out) const {
    const auto all = stacks();
    for (const auto &[root, measure] :
         {std::pair("allocated;", &Bytes::allocated), std::pair("live;", &Bytes::live)}) {
        for (const auto &[stack, bytes] : all) {
            if (bytes.*measure > 0) {
                out << root << stack << ' ' << std::to_string(bytes.*measure) << '\n';
            }
        }
    }
}

void AllocationProfile::on_enable() {
    Samples &samples = *samples_;
    if (!samples.deaths) {
        samples.deaths = subscribe<tactus_sample_freed_event>(
            samples.hooks, [&samples](const auto &event) { samples.remove(event.sampleId); });
    }
    samples.allocations = subscribe<tactus_allocation_sample_event>(
        samples.hooks, [&samples, &language = instrumenter().language()](const auto &event) {
            samples.add(language, event);
        });
}

// Objects already sampled go on dying while the tool is disabled.
void AllocationProfile::on_disable() { samples_->allocations.reset(); }

void AllocationProfile::on_dispose() { samples_->deaths.reset(); }

void AllocationProfile::on_reset() {
    const std::lock_guard guard(samples_->lock);
    samples_->live.clear();
    samples_->by_stack.clear();
}

} // namespace tactus::instrument
