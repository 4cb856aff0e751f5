// Package local makes gnark's Groth16 proofs on this machine's GPUs, or else on its CPU. It needs cgo, and finds
// libzkrig through pkg-config.
package local

// #cgo pkg-config: zkrig
// #include <zkrig.h>
import "C"

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"
)

// ErrClosed is what an Engine or a Prover gives after Close.
var ErrClosed = errors.New("zkrig: the engine or prover is closed")

// A Status is a kind of failure in libzkrig.
type Status int

const (
	BadArgument  Status = C.ZKRIG_E_ARGUMENT // an impossible size or a wrong option
	BadInput     Status = C.ZKRIG_E_INPUT    // a damaged key, or another circuit's
	OutOfMemory  Status = C.ZKRIG_E_MEMORY   // the work does not fit in the budget
	SystemFailed Status = C.ZKRIG_E_SYSTEM   // a file or a thread could not be used
	DeviceFailed Status = C.ZKRIG_E_DEVICE   // a GPU failed, hung or computed wrongly
)

// An Error comes from libzkrig.
type Error struct {
	Status  Status
	Message string
}

func (e *Error) Error() string {
	return "zkrig: " + e.Message
}

// call runs a function of the library. What it pins is released afterwards.
func call(function func(pins *runtime.Pinner, err *C.zkrig_error) C.zkrig_status) error {
	var pins runtime.Pinner
	var err C.zkrig_error
	defer pins.Unpin()
	if status := function(&pins, &err); status != C.ZKRIG_OK {
		return &Error{Status(status), C.GoString(&err.message[0])}
	}
	return nil
}

// pin gives a pointer that may be put in a struct for the library, or nil for an empty slice.
func pin[T any](pins *runtime.Pinner, slice []T) unsafe.Pointer {
	if len(slice) == 0 {
		return nil
	}
	pins.Pin(&slice[0])
	return unsafe.Pointer(&slice[0])
}

// pinText gives nil for an empty string.
func pinText(pins *runtime.Pinner, text string) *C.char {
	if text == "" {
		return nil
	}
	return (*C.char)(pin(pins, []byte(text+"\x00")))
}

// Options choose an engine's resources. A field left zero takes the environment variable named beside it, and
// without that its default.
type Options struct {
	Devices   string // ZKRIG_DEVICES: as "0,2" or "cpu"; by default every usable GPU, else the CPU
	MaxMemory uint64 // ZKRIG_MAX_MEMORY: host bytes that the engine may allocate; by default all free
	Threads   uint   // ZKRIG_THREADS: the most that compute at once; by default one for each core
}

// An Engine has the devices, threads and memory budget that provers share. One for the process is enough.
type Engine struct {
	mutex  sync.RWMutex // read-locked while the handle is in use
	handle *C.zkrig_engine
}

// NewEngine opens the devices. A GPU that is named and cannot be used is an error.
func NewEngine(options Options) (*Engine, error) {
	var handle *C.zkrig_engine
	err := call(func(pins *runtime.Pinner, err *C.zkrig_error) C.zkrig_status {
		return C.zkrig_engine_new(&handle, &C.zkrig_options{
			size:       C.sizeof_zkrig_options,
			devices:    pinText(pins, options.Devices),
			max_memory: C.uint64_t(options.MaxMemory),
			threads:    C.uint64_t(options.Threads),
		}, err)
	})
	if err != nil {
		return nil, err
	}
	return &Engine{handle: handle}, nil
}

// A Device has an ID such as "gpu0" or "cpu", and its maker's name.
type Device struct {
	ID, Name string
}

// Devices lists those in use. The notice says why any of the machine's GPUs were left out.
func (e *Engine) Devices() (devices []Device, notice string) {
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	if e.handle == nil {
		return nil, ""
	}
	for i := range C.zkrig_device_count(e.handle) {
		id, name := C.zkrig_device_id(e.handle, i), C.zkrig_device_name(e.handle, i)
		devices = append(devices, Device{C.GoString(id), C.GoString(name)})
	}
	return devices, C.GoString(C.zkrig_device_notice(e.handle))
}

// Close lets go of the devices once the engine's provers are closed too. Those go on working until then.
func (e *Engine) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	C.zkrig_engine_free(e.handle)
	e.handle = nil
	return nil
}
