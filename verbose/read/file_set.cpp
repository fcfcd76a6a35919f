// Only the head of each file is read in advance. After a file, the one whose first id continues it
// is next; when there is none, the oldest begins a new run. A file is read to its end in advance
// only when it is a rival to be some other file's predecessor, which is rare.
#include "verbose/read/file_set.hpp"

#include "verbose/read/decode.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <list>
#include <set>
#include <tuple>

namespace tactus::read {
namespace {

constexpr std::int64_t far_ms = std::numeric_limits<std::int64_t>::max() / 2;

std::int64_t distance_ms(const Mark &a, const Mark &b) {
    return a.wall_ms && b.wall_ms ? std::abs(*a.wall_ms - *b.wall_ms) : far_ms - 1;
}

// Of two texts, the one that is all or the beginning of the other.
enum class Prefix { neither, first, second };

Prefix find_prefix(Source &first, Source &second) {
    constexpr std::size_t chunk_bytes = 64 << 10;
    std::vector<char> first_chunk(chunk_bytes);
    std::vector<char> second_chunk(chunk_bytes);
    while (const std::size_t size = second.read(second_chunk)) {
        for (std::span<char> rest(second_chunk.data(), size); !rest.empty();) {
            const std::size_t got = first.read({first_chunk.data(), rest.size()});
            if (got == 0) {
                return Prefix::first;
            }
            if (!std::equal(rest.data(), rest.data() + got, first_chunk.data())) {
                return Prefix::neither;
            }
            rest = rest.subspan(got);
        }
    }
    return Prefix::second;
}

struct Input {
    const char *path;
    std::uint64_t bytes;
    Mark first;
    std::optional<Mark> last;
    std::unique_ptr<LogFile> held; // a pipe cannot be opened again
};

class FileSet {
public:
    explicit FileSet(Session &session) : session_(session) {}

    void replay(std::span<const char *const> paths) {
        for (const char *path : paths) {
            attempt(path, [&] { examine(path, paths.size() == 1); });
        }
        if (inputs_.empty() && !session_.stopped()) {
            throw NoLog(refused_.front().first, refused_.front().second, refused_.size() - 1);
        }
        inputs_.sort([](const Input &a, const Input &b) { return age(a) < age(b); });
        drop_copies();
        session_.expect_bytes(has_pipe_ ? 0 : bytes_);
        while (!inputs_.empty() && !session_.stopped()) {
            Input *input = successor();
            if (input == nullptr) {
                input = oldest_run();
                if (input->first.id != 0) {
                    session_.report_gap_before(display_name(input->path), input->first);
                    session_.finish();
                }
            }
            attempt(input->path,
                    [&] { session_.read(input->held ? *input->held : *open(*input)); });
            inputs_.remove_if([&](const Input &other) { return &other == input; });
        }
        for (const auto &[name, why] : refused_) {
            session_.report_unreadable(name, why);
        }
    }

private:
    static std::tuple<std::int64_t, std::uint64_t> age(const Input &input) {
        return {input.first.wall_ms.value_or(far_ms), input.first.id};
    }

    template <class Action>
    void attempt(const char *path, Action action) {
        try {
            action();
        } catch (const SourceError &error) {
            refused_.emplace_back(display_name(path), error.what());
        }
    }

    std::unique_ptr<FileSource> open_source(const char *path) {
        return std::make_unique<FileSource>(path, [this] { return !session_.stopped(); });
    }

    std::unique_ptr<LogFile> open(const Input &input) {
        return std::make_unique<LogFile>(input.path, open_source(input.path), Pace::bulk);
    }

    void examine(const char *path, bool is_alone) {
        std::unique_ptr<FileSource> source = open_source(path);
        const struct stat status = source->status();
        if (!seen_.emplace(status.st_dev, status.st_ino).second) {
            return; // named twice
        }
        auto file = std::make_unique<LogFile>(display_name(path), std::move(source), Pace::bulk);
        const bool can_reopen = S_ISREG(status.st_mode) && display_name(path) == path;
        has_pipe_ = has_pipe_ || !S_ISREG(status.st_mode);
        const auto bytes = static_cast<std::uint64_t>(status.st_size);
        bytes_ += bytes;
        Input &input = inputs_.emplace_back(Input{path, bytes, file->first(), {}, {}});
        if (is_alone || !can_reopen) {
            input.held = std::move(file);
        }
    }

    // A copy made while a log was growing adds nothing to it. Sorting has put the two together.
    void drop_copies() {
        for (auto input = inputs_.begin(); input != inputs_.end();) {
            Prefix copy = Prefix::neither;
            auto other = std::next(input);
            for (; other != inputs_.end() && age(*other) == age(*input); ++other) {
                copy = find_copy(*input, *other);
                if (copy != Prefix::neither) {
                    break;
                }
            }
            if (copy == Prefix::first) {
                bytes_ -= input->bytes;
                input = inputs_.erase(input);
            } else if (copy == Prefix::second) {
                bytes_ -= other->bytes;
                inputs_.erase(other);
            } else {
                ++input;
            }
        }
    }

    Prefix find_copy(const Input &first, const Input &second) {
        if (first.held || second.held || first.first.id == 0) {
            return Prefix::neither;
        }
        try {
            return find_prefix(*decoded(open_source(first.path)),
                               *decoded(open_source(second.path)));
        } catch (const SourceError &) {
            return Prefix::neither; // reported when the file is replayed
        }
    }

    // Two runs of one program have much the same ids, so time decides between them.
    Input *successor() {
        const Mark &last = session_.mark();
        const auto rank = [&](const Input &input) {
            return std::tuple(input.first.id, distance_ms(last, input.first));
        };
        Input *best = nullptr;
        for (Input &input : inputs_) {
            if (continues(last, input.first) && (best == nullptr || rank(input) < rank(*best)) &&
                !has_rival(input, last)) {
                best = &input;
            }
        }
        return best;
    }

    bool has_rival(const Input &input, const Mark &last) {
        // Equal epochs leave no doubt, and the lowest id wins.
        return !(last.epoch && input.first.epoch) &&
               predecessor(input, distance_ms(last, input.first)) != nullptr;
    }

    // After the clock has been set back, the oldest timestamp is not in a run's first file.
    Input *oldest_run() {
        Input *input = &inputs_.front();
        while (Input *earlier = predecessor(*input, far_ms)) {
            input = earlier;
        }
        return input;
    }

    // The unread file that `input` continues, if one ends less than `within_ms` from its start.
    Input *predecessor(const Input &input, std::int64_t within_ms) {
        Input *best = nullptr;
        for (Input &other : inputs_) {
            const bool starts_in_time =
                other.first.wall_ms.value_or(0) - input.first.wall_ms.value_or(0) < within_ms;
            if (other.first.id < input.first.id && starts_in_time && !other.held &&
                may_be_one_process(other.first, input.first) &&
                continues(last_of(other), input.first) &&
                distance_ms(last_of(other), input.first) < within_ms) {
                best = &other;
                within_ms = distance_ms(last_of(other), input.first);
            }
        }
        return best;
    }

    const Mark &last_of(Input &input) {
        if (input.last) {
            return *input.last;
        }
        Mark &last = input.last.emplace();
        attempt(input.path, [&] {
            const std::unique_ptr<LogFile> file = open(input);
            for (auto stanzas = file->next(); !stanzas.empty() && !session_.stopped();
                 stanzas = file->next()) {
                for (const Stanza &stanza : stanzas) {
                    last.advance(stanza);
                }
            }
        });
        return last;
    }

    Session &session_;
    std::list<Input> inputs_; // not yet replayed, oldest first
    std::vector<std::pair<const char *, std::string>> refused_;
    std::set<std::pair<dev_t, ino_t>> seen_;
    std::uint64_t bytes_ = 0;
    bool has_pipe_ = false;
};

// The reason must fit in a tactus_error, however long the path.
std::string shortened(std::string_view path) {
    constexpr std::size_t longest = 110;
    return path.size() <= longest ? std::string(path)
                                  : "..." + std::string(path.substr(path.size() - longest));
}

} // namespace

NoLog::NoLog(std::string_view file, const std::string &why, std::size_t other_files)
    : std::runtime_error(shortened(file) + ": " + why +
                         (other_files == 0 ? "" : "; no other file holds a log either")) {}

void replay_files(Session &session, std::span<const char *const> paths) {
    if (paths.empty()) {
        throw std::invalid_argument("no log was named");
    }
    FileSet(session).replay(paths);
}

} // namespace tactus::read
