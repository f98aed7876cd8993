package btrfs

import (
	"path/filepath"
	"testing"
	"unsafe"
)

func TestStructsHaveTheSizeThatTheirIoctlEncodes(t *testing.T) {
	for request, size := range map[uintptr]uintptr{
		iocSnapCreate: unsafe.Sizeof(volumeArgs{}), iocSubvolCreate: unsafe.Sizeof(volumeArgs{}),
		iocGetFlags: unsafe.Sizeof(uint64(0)), iocGetSubvolInfo: unsafe.Sizeof(subvolumeInfo{}),
	} {
		if request>>16&0x3fff != size || request>>8&0xff != Magic {
			t.Errorf("%#x is not a btrfs ioctl of %d bytes", request, size)
		}
	}
}

func TestPlainDirectoryIsNotASubvolume(t *testing.T) {
	dir := t.TempDir()
	if got, err := Identify(dir); err == nil {
		t.Errorf("a directory: %+v", got)
	}
	if got, err := Identify(filepath.Join(dir, "absent")); got.UUID != "" || err != nil {
		t.Errorf("nothing: %+v, %v", got, err)
	}
}
