// Following a log that grows. A file is left for another when it has been
//   rewritten  truncated by logrotate, or opened again by a rotation through one file;
//   replaced   renamed or deleted, with a new file under its name;
//   succeeded  closed, with a file of a like name that goes on from its last id.
#include "verbose/read/file_set.hpp"

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <utility>

namespace tactus::read {
namespace {

namespace fs = std::filesystem;

std::string without_digits(std::string name) {
    std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
    return name;
}

std::uint64_t first_id_after(const fs::path &path, const Mark &last) {
    try {
        auto source = std::make_unique<FileSource>(path, [] { return false; });
        const LogFile file("", std::move(source), Pace::bulk);
        return file.first().id > last.id && may_be_one_process(last, file.first()) ? file.first().id
                                                                                   : 0;
    } catch (const SourceError &) {
        return 0; // not a log, or not yet
    }
}

// The next file of a rotation. Those of an earlier run have not been written to since.
std::optional<std::string> find_successor(const fs::path &path, const timespec &modified,
                                          const Mark &last) {
    const std::string pattern = without_digits(path.filename());
    std::optional<std::string> best;
    std::uint64_t best_id = 0;
    std::error_code ignored;
    for (const fs::directory_entry &entry :
         fs::directory_iterator(path.has_parent_path() ? path.parent_path() : ".", ignored)) {
        const fs::path other = path.parent_path() / entry.path().filename();
        struct stat status{};
        if (other == path || without_digits(other.filename()) != pattern ||
            stat(other.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
            std::tie(status.st_mtim.tv_sec, status.st_mtim.tv_nsec) <
                std::tie(modified.tv_sec, modified.tv_nsec)) {
            continue;
        }
        if (const std::uint64_t id = first_id_after(other, last);
            id != 0 && (!best || id < best_id)) {
            best = other;
            best_id = id;
        }
    }
    return best;
}

// Waits at the end of a file. It ends when the session stops, or when it has set `next_path`.
class GrowingSource final : public Source {
public:
    GrowingSource(Session &session, const std::string &path, std::optional<std::string> &next_path)
        : session_(session), path_(path), next_path_(next_path),
          file_(path, [this] { return keep_waiting(); }),
          can_grow_(S_ISREG(file_.status().st_mode) && path != "-") {}

    std::size_t read(std::span<char> into) override {
        if (!can_grow_) {
            return file_.read(into);
        }
        while (!was_rewritten()) {
            const std::size_t size = file_.read(into);
            if (size > 0) {
                modified_when_read_ = file_.status().st_mtim;
                const std::size_t kept = std::min(size, remembered_bytes);
                last_bytes_.append(into.data() + size - kept, kept);
                last_bytes_.erase(0, std::max(last_bytes_.size(), remembered_bytes) -
                                         remembered_bytes);
                return size;
            }
            if (next_path_ || !keep_waiting()) {
                return 0;
            }
            // Once another file is found, one more read takes what came while looking.
            next_path_ = find_next();
            if (!next_path_) {
                std::this_thread::sleep_for(std::chrono::milliseconds(poll_interval_ms));
            }
        }
        next_path_ = find_next().value_or(path_);
        return 0;
    }
    [[nodiscard]] std::uint64_t bytes_read() const override { return file_.bytes_read(); }

private:
    // Enough to reach back past a footer to an id.
    static constexpr std::size_t remembered_bytes = 256;

    bool keep_waiting() {
        session_.report_progress();
        return !session_.stopped();
    }

    // The size alone would miss a file that has already grown past where it was.
    [[nodiscard]] bool was_rewritten() const {
        std::string now(last_bytes_.size(), '\0');
        const auto offset = static_cast<off_t>(file_.bytes_read() - now.size());
        return pread(file_.descriptor(), now.data(), now.size(), offset) !=
                   static_cast<ssize_t>(now.size()) ||
               now != last_bytes_;
    }

    [[nodiscard]] std::optional<std::string> find_next() const {
        const struct stat ours = file_.status();
        struct stat named{};
        // Until the writer reopens its log, logrotate's new file is empty and the old one grows.
        if (stat(path_.c_str(), &named) == 0 && named.st_size > 0 &&
            (named.st_ino != ours.st_ino || named.st_dev != ours.st_dev)) {
            return path_;
        }
        if (session_.mark().closed) {
            return find_successor(path_, modified_when_read_, session_.mark());
        }
        return std::nullopt;
    }

    Session &session_;
    std::string path_;
    std::optional<std::string> &next_path_;
    FileSource file_;
    bool can_grow_;
    std::string last_bytes_;
    timespec modified_when_read_{};
};

} // namespace

void follow_file(Session &session, const char *path,
                 const std::function<const char *(const std::string &)> &keep) {
    std::optional<std::string> next_path = path;
    for (bool is_first = true; next_path && !session.stopped(); is_first = false) {
        const char *current = keep(*std::exchange(next_path, std::nullopt));
        try {
            LogFile file(display_name(current),
                         std::make_unique<GrowingSource>(session, current, next_path), Pace::eager);
            session.read(file);
        } catch (const SourceError &error) {
            if (next_path || session.stopped()) {
                continue; // it was left before a log had begun in it
            }
            if (is_first) {
                throw NoLog(display_name(current), error.what());
            }
            session.report_unreadable(current, error.what());
        }
    }
}

} // namespace tactus::read
