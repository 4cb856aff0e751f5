package api

import (
	"io"
	"sync/atomic"
)

// A Body writes the same bytes each time that it is called, so that it can be sent again and is never copied.
type Body func(io.Writer) error

type counter struct {
	io.Writer
	count int64
}

func (c *counter) Write(bytes []byte) (int, error) {
	c.count += int64(len(bytes))
	return c.Writer.Write(bytes)
}

func (b Body) size() (int64, error) {
	sink := counter{Writer: io.Discard}
	err := b(&sink)
	return sink.count, err
}

// An upload is one reading of a body.
type upload struct {
	*io.PipeReader
	left     atomic.Int64
	progress func()
	written  chan struct{}
}

func (b Body) start(size int64, progress func()) *upload {
	reader, writer := io.Pipe()
	u := &upload{PipeReader: reader, progress: progress, written: make(chan struct{})}
	u.left.Store(size)
	go func() {
		defer close(u.written)
		writer.CloseWithError(b(writer))
	}()
	return u
}

func (u *upload) Read(out []byte) (int, error) {
	count, err := u.PipeReader.Read(out)
	u.left.Add(-int64(count))
	u.progress()
	return count, err
}

// stop returns once the body's memory is no longer read, which net/http does not promise.
func (u *upload) stop() {
	u.Close()
	<-u.written
}
