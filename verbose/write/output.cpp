// The sinks are called directly. An spdlog logger would keep their errors from its caller.
// Nor will spdlog's file sinks do: they write through stdio, whose buffer a forked child flushes
// again at exit, and which leaves half a stanza behind on a full disk.
#include "verbose/write/output.hpp"

#include <poll.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <climits>
#include <system_error>

namespace tactus::verbose {
namespace {

// Each takes a whole message as it is, with no pattern, or throws and takes none of it.
class TextSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
protected:
    TextSink() : base_sink(nullptr) {}
    void flush_() override {}

    [[noreturn]] static void fail(int error, const std::string &where) {
        throw std::system_error(error, std::generic_category(), "cannot write to " + where);
    }
};

class CallbackSink final : public TextSink {
public:
    explicit CallbackSink(tactus_log_sink callbacks) : callbacks_(callbacks) {}

private:
    void sink_it_(const spdlog::details::log_msg &message) override {
        const auto text = message.payload;
        if (const int error = callbacks_.write(callbacks_.data, text.data(), text.size())) {
            fail(error, "the sink");
        }
    }

    tactus_log_sink callbacks_;
};

class FileSink final : public TextSink {
public:
    explicit FileSink(File file) : file_(std::move(file)) {}

private:
    void sink_it_(const spdlog::details::log_msg &message) override {
        const auto text = message.payload;
        for (size_t done = 0; done < text.size();) {
            const ssize_t count =
                ::write(file_.descriptor(), text.data() + done, text.size() - done);
            const int error = count == 0 ? EIO : errno;
            if (count > 0) {
                done += static_cast<size_t>(count);
            } else if (error == EAGAIN) { // the host has made its stream non-blocking
                pollfd stream{file_.descriptor(), POLLOUT, 0};
                poll(&stream, 1, -1);
            } else if (error != EINTR) {
                take_back(done);
                fail(error, file_.path());
            }
        }
    }

    void take_back(size_t bytes) {
        if (bytes > 0 && file_.kind() == File::Kind::claimed) {
            const off_t size = lseek(file_.descriptor(), 0, SEEK_CUR) - static_cast<off_t>(bytes);
            [[maybe_unused]] const int result = ftruncate(file_.descriptor(), size);
        }
    }

    File file_;
};

// As many whole stanzas as fit in `limit`, or else one.
std::string_view first_piece(std::string_view text, size_t limit) {
    if (text.size() <= limit) {
        return text;
    }
    size_t size = 0;
    for (size_t at = text.find("\n<"); at != text.npos; at = text.find("\n<", at + 1)) {
        if (size != 0 && at >= limit) {
            break;
        }
        size = text[at + 2] == '/' ? size : at + 1;
    }
    return size == 0 ? text : text.substr(0, size);
}

} // namespace

Output::Output(const tactus_log_config &config, Health &health)
    : health_(health), callbacks_(config.sink) {
    const std::string_view name = config.file != nullptr ? config.file : "stderr";
    if (callbacks_.write != nullptr) {
        sink_ = std::make_unique<CallbackSink>(callbacks_);
    } else if (name == "stderr" || name == "/dev/stderr") {
        use({STDERR_FILENO, File::Kind::stream, "stderr"});
    } else if (name == "stdout" || name == "/dev/stdout") {
        use({STDOUT_FILENO, File::Kind::stream, "stdout"});
    } else {
        files_.emplace(name, config.file_count);
    }
}

Output::~Output() = default;

void Output::use(File file) {
    // Other output cannot land in the middle of a write this small.
    fills_up_ = file.kind() == File::Kind::claimed;
    piece_bytes_ = fills_up_ ? SIZE_MAX : PIPE_BUF;
    sink_ = std::make_unique<FileSink>(std::move(file));
}

void Output::open() {
    if (files_ && !sink_) {
        const Health::Io io(health_);
        File file = files_->open_next();
        health_.opened(file.path().c_str());
        use(std::move(file));
    }
}

void Output::open_early() {
    if (files_ && !files_->is_named_pipe()) {
        open();
    }
}

void Output::write(std::string &text) {
    open();
    size_t done = 0;
    for (size_t limit = piece_bytes_; done < text.size();) {
        const std::string_view piece = first_piece(std::string_view(text).substr(done), limit);
        try {
            const Health::Io io(health_);
            sink_->log({"", spdlog::level::info, {piece.data(), piece.size()}});
            done += piece.size();
        } catch (...) {
            if (!fills_up_ || limit == 0) {
                text.erase(0, done);
                throw;
            }
            limit = 0;
        }
    }
    text.clear();
}

void Output::end_file() {
    const Health::Io io(health_);
    sink_.reset();
}

void Output::close() {
    end_file();
    if (callbacks_.write != nullptr && callbacks_.close != nullptr) {
        const Health::Io io(health_);
        callbacks_.close(callbacks_.data);
    }
}

} // namespace tactus::verbose
