#include "verbose/read/decode.hpp"

#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

namespace tactus::read {
namespace {

using namespace std::string_view_literals;

// Turns input into output as far as both allow, and drops from each span what it has used.
class Codec {
public:
    Codec() = default;
    Codec(const Codec &) = delete;
    Codec &operator=(const Codec &) = delete;
    virtual ~Codec() = default;

    // Returns false for input that is corrupt.
    virtual bool convert(std::span<char> &in, std::span<char> &out) = 0;

    // Whether the input may end here.
    [[nodiscard]] virtual bool is_whole() const { return true; }
};

class Gzip final : public Codec {
public:
    Gzip() {
        constexpr int gzip_framing = 16;
        if (inflateInit2(&stream_, MAX_WBITS + gzip_framing) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    ~Gzip() override { inflateEnd(&stream_); }

    bool convert(std::span<char> &in, std::span<char> &out) override {
        stream_.next_in = reinterpret_cast<const Bytef *>(in.data());
        stream_.avail_in = static_cast<uInt>(in.size());
        stream_.next_out = reinterpret_cast<Bytef *>(out.data());
        stream_.avail_out = static_cast<uInt>(out.size());
        const int status = inflate(&stream_, Z_NO_FLUSH);
        in = in.last(stream_.avail_in);
        out = out.last(stream_.avail_out);
        if (status == Z_STREAM_END) {
            return inflateReset(&stream_) == Z_OK; // another member may follow
        }
        return status == Z_OK || status == Z_BUF_ERROR;
    }
    [[nodiscard]] bool is_whole() const override { return stream_.total_in == 0; }

private:
    z_stream stream_{};
};

class Zstd final : public Codec {
public:
    Zstd() {
        if (stream_ == nullptr) {
            throw std::bad_alloc();
        }
    }
    ~Zstd() override { ZSTD_freeDStream(stream_); }

    bool convert(std::span<char> &in, std::span<char> &out) override {
        if (in.empty() && frame_ended_) {
            return true;
        }
        ZSTD_inBuffer input{in.data(), in.size(), 0};
        ZSTD_outBuffer output{out.data(), out.size(), 0};
        const std::size_t status = ZSTD_decompressStream(stream_, &output, &input);
        in = in.subspan(input.pos);
        out = out.subspan(output.pos);
        frame_ended_ = status == 0;
        return ZSTD_isError(status) == 0;
    }
    [[nodiscard]] bool is_whole() const override { return frame_ended_; }

private:
    ZSTD_DStream *stream_ = ZSTD_createDStream();
    bool frame_ended_ = false;
};

// Converts to UTF-8, and leaves out each unit that is no character.
class Charset final : public Codec {
public:
    Charset(const char *name, std::size_t unit_bytes)
        : converter_(iconv_open("UTF-8", name)), unit_bytes_(unit_bytes) {
        if (converter_ == reinterpret_cast<iconv_t>(-1)) {
            throw SourceError(std::string("holds ") + name + ", which iconv cannot convert here");
        }
    }
    ~Charset() override { iconv_close(converter_); }

    bool convert(std::span<char> &in, std::span<char> &out) override {
        char *from = in.data();
        char *to = out.data();
        std::size_t unread = in.size();
        std::size_t room = out.size();
        while (iconv(converter_, &from, &unread, &to, &room) == static_cast<std::size_t>(-1) &&
               errno == EILSEQ && unread >= unit_bytes_) {
            from += unit_bytes_;
            unread -= unit_bytes_;
        }
        in = in.last(unread);
        out = out.last(room);
        return true;
    }

private:
    iconv_t converter_;
    std::size_t unit_bytes_;
};

struct Encoding {
    const char *name = nullptr;
    std::unique_ptr<Codec> codec; // null when the bytes need no change
};

Encoding compression_of(std::string_view start) {
    if (start.starts_with("\x1F\x8B")) {
        return {"gzip", std::make_unique<Gzip>()};
    }
    // pzstd opens with a frame that is to be skipped.
    if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18")) {
        return {"zstd", std::make_unique<Zstd>()};
    }
    return {};
}

// Without a byte order mark, UTF-16 shows by the zero in each of the first two characters.
Encoding charset_of(std::string_view start) {
    std::string zeros(start);
    std::ranges::replace_if(zeros, [](char byte) { return byte != 0; }, 'x');
    if (start.starts_with("\xFF\xFE") || zeros == "x\0x\0"sv) {
        return {"UTF-16", std::make_unique<Charset>("UTF-16LE", 2)};
    }
    if (start.starts_with("\xFE\xFF") || zeros == "\0x\0x"sv) {
        return {"UTF-16", std::make_unique<Charset>("UTF-16BE", 2)};
    }
    return {};
}

// Chooses a codec by the first bytes of a source, and reads through it.
class Decoder final : public Source {
public:
    Decoder(std::unique_ptr<Source> source, Encoding (*recognise)(std::string_view))
        : source_(std::move(source)), buffer_(magic_bytes) {
        while (unread_.size() < magic_bytes && refill()) {
        }
        encoding_ = recognise({unread_.data(), unread_.size()});
    }

    std::size_t read(std::span<char> into) override {
        if (encoding_.codec) {
            return convert(into);
        }
        if (unread_.empty()) {
            return source_->read(into);
        }
        const std::size_t size = std::min(unread_.size(), into.size());
        std::copy_n(unread_.begin(), size, into.begin());
        unread_ = unread_.subspan(size);
        return size;
    }
    [[nodiscard]] std::uint64_t bytes_read() const override { return source_->bytes_read(); }

private:
    static constexpr std::size_t magic_bytes = 4;
    static constexpr std::size_t buffer_bytes = 64 << 10;

    // An error waits until all that came before it has been given out.
    std::size_t convert(std::span<char> into) {
        std::span<char> room = into;
        while (!corrupt_) {
            const std::size_t offered = unread_.size();
            corrupt_ = !encoding_.codec->convert(unread_, room);
            if (room.size() < into.size()) {
                return into.size() - room.size();
            }
            if (!corrupt_ && unread_.size() == offered && !refill()) {
                if (encoding_.codec->is_whole()) {
                    return 0;
                }
                throw SourceError(std::string("its ") + encoding_.name + " data is cut short");
            }
        }
        throw SourceError(std::string("its ") + encoding_.name + " data is corrupt");
    }

    bool refill() {
        const std::size_t kept = unread_.size();
        std::shift_left(buffer_.begin(), buffer_.end(),
                        kept == 0 ? 0 : unread_.data() - buffer_.data());
        buffer_.resize(encoding_.codec ? buffer_bytes : magic_bytes);
        const std::size_t added = source_->read(std::span(buffer_).subspan(kept));
        unread_ = std::span(buffer_).first(kept + added);
        return added > 0;
    }

    std::unique_ptr<Source> source_;
    std::vector<char> buffer_;
    std::span<char> unread_;
    Encoding encoding_;
    bool corrupt_ = false;
};

std::string to_utf8(std::string text, const char *charset) {
    std::string result(2 * text.size(), '\0');
    std::span<char> in = text;
    std::span<char> out = result;
    Charset(charset, 1).convert(in, out);
    result.resize(result.size() - out.size());
    return result;
}

} // namespace

std::unique_ptr<Source> decoded(std::unique_ptr<Source> stored) {
    return std::make_unique<Decoder>(std::make_unique<Decoder>(std::move(stored), compression_of),
                                     charset_of);
}

std::string as_utf8(std::string_view text) {
    std::string result(text);
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }) ||
        to_utf8(result, "UTF-8") == text) {
        return result;
    }
    return to_utf8(result, "ISO-8859-1");
}

} // namespace tactus::read
