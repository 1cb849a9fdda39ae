package wal

import (
	"encoding/binary"
	"hash/crc32"
)

// On disk a record is these little-endian fields, and then its bytes:
//
//	checksum  4  CRC-32C of all that follows
//	size      8  of the bytes
//	position  8
//	batch     8  the first position of the write that it was in
const headerSize = 28

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	order      = binary.LittleEndian
)

type record struct {
	position, batch int64
	bytes           []byte
}

func appendRecord(file []byte, position, batch int64, bytes []byte) []byte {
	start := len(file)
	file = order.AppendUint32(file, 0)
	for _, field := range [...]int64{int64(len(bytes)), position, batch} {
		file = order.AppendUint64(file, uint64(field))
	}
	file = append(file, bytes...)
	order.PutUint32(file[start:], crc32.Checksum(file[start+4:], castagnoli))
	return file
}

// readRecord reports whether file starts with a whole record, whose position is from least to most.
func readRecord(file []byte, least, most int64) (r record, whole bool) {
	if len(file) < headerSize {
		return r, false
	}
	size := order.Uint64(file[4:])
	r.position, r.batch = int64(order.Uint64(file[12:])), int64(order.Uint64(file[20:]))
	if r.position < least || r.position > most || size > uint64(len(file)-headerSize) {
		return r, false
	}
	r.bytes = file[headerSize:][:size]
	return r, order.Uint32(file) == crc32.Checksum(file[4:headerSize+size], castagnoli)
}

// isTorn tells a write that was cut short from damage, given the bytes from a bad record on. A batch is
// written only once the one before it is on disk, so a whole record of a later batch proves damage.
func isTorn(tail []byte, position int64) bool {
	most := position + int64(len(tail))/headerSize
	for at := range tail {
		if r, whole := readRecord(tail[at:], position, most); whole && r.batch > position {
			return false
		}
	}
	return true
}
