package strewn_test

import (
	"math"
	"syscall"
	"testing"
	"unsafe"

	"strewn"
)

func roundTrip[T strewn.Element](t *testing.T, name string, values ...T) {
	t.Helper()
	c := newContext(t)
	tensor := strewn.NewTensor(c, values)
	equal(t, tensor.DType().String(), name)
	equal(t, tensor.DType().Size(), int(unsafe.Sizeof(values[0])))
	equal(t, must(strewn.Values[T](c, tensor)), values)
}

func TestEveryElementTypeComesBackAsItWent(t *testing.T) {
	type userID uint32
	roundTrip[float32](t, "f32", 1.5, math.MaxFloat32)
	roundTrip(t, "f64", 1.5, math.SmallestNonzeroFloat64)
	roundTrip[strewn.Float16](t, "f16", 0x3c00)
	roundTrip[strewn.BFloat16](t, "bf16", 0x3f80)
	roundTrip[int8](t, "i8", -128, 127)
	roundTrip[byte](t, "u8", 0, 255)
	roundTrip[int32](t, "i32", math.MinInt32)
	roundTrip[userID](t, "u32", math.MaxUint32)
	roundTrip[int64](t, "i64", math.MaxInt64)
	roundTrip(t, "bool", true, false)
}

func TestValuesAreCopiedInAndConvertedOut(t *testing.T) {
	c := newContext(t)
	halves := []strewn.Float16{0x3c00, 0xc000}
	tensor := strewn.NewTensor(c, halves)
	halves[0] = 0
	equal(t, must(strewn.Values[int](c, tensor)), []int{1, -2})
	equal(t, must(strewn.Item[float32](c, strewn.Scalar(c, 7))), 7)
	equal(t, must(strewn.Values[int](c, strewn.NewTensor[int](c, nil, 3, 0))), []int{})
}

func TestASliceMayLieInAStructWithPointers(t *testing.T) {
	c := newContext(t)
	user := &struct {
		friends []int
		vector  [2]float32
	}{make([]int, 100), [2]float32{1, 2}}
	check(t, strewn.Read(c, c.Negate(strewn.NewTensor(c, user.vector[:])), user.vector[:]))
	equal(t, user.vector, [2]float32{-1, -2})
	equal(t, len(user.friends), 100)
}

func TestALengthThatDoesNotFitIsRefused(t *testing.T) {
	c := newContext(t)
	for _, shape := range [][]int{{3}, {2, 3}, {-2, -2}, {math.MaxInt, math.MaxInt, 4}} {
		fails(t, strewn.NewTensor(c, []int{1, 2, 3, 4}, shape...).Err(), strewn.ErrShape)
	}
	fails(t, strewn.Read(c, newTable(c), make([]float32, 7)), strewn.ErrShape)
	fails(t, errorOf(strewn.Item[float32](c, newTable(c))), strewn.ErrShape)
}

func TestATensorDescribesItself(t *testing.T) {
	c := newContext(t)
	turned := c.Transpose(newTable(c), 1, 0)
	equal(t, turned.String(), "f32[2 4]")
	equal(t, turned.Strides(), []int{1, 2})
	equal(t, []int{turned.NDim(), turned.Size()}, []int{2, 8})
	equal(t, turned.Device(), "cpu")
	packed := c.QuantizeRows(turned, 4)
	equal(t, []int{packed.QuantizedBits(), packed.QuantizedWidth()}, []int{4, 4})
}

func TestViewLendsOnlyPackedElementsOfItsType(t *testing.T) {
	c := newContext(t)
	var got []float32
	collect := func(values []float32) { got = append(got, values...) }
	check(t, strewn.View(c.Slice(newTable(c), 0, 1, 3, 1), collect))
	check(t, strewn.View(c.Slice(newTable(c), 0, 0, 0, 1), collect))
	fails(t, strewn.View(c.Transpose(newTable(c), 1, 0), collect), strewn.ErrShape)
	fails(t, strewn.View(ids(c, 1), collect), strewn.ErrDType)
	equal(t, got, []float32{3, 4, 5, 6})
}

func TestBorrowedMemoryIsShared(t *testing.T) {
	memory := must(syscall.Mmap(-1, 0, 4, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	check(t, strewn.Scope(func(c *strewn.Context) error {
		buffer := strewn.Buffer{Data: unsafe.Pointer(&memory[0]), DType: strewn.U8, Shape: []int{2}, Strides: []int{2}}
		check(t, c.Fill(c.Borrow(buffer), 9))
		buffer.ReadOnly = true
		fails(t, c.Fill(c.Borrow(buffer), 1), strewn.ErrReadOnly)
		buffer.Strides = []int{}
		fails(t, c.Borrow(buffer).Err(), strewn.ErrShape)
		return nil
	}))
	equal(t, memory, []byte{9, 0, 9, 0})
	check(t, syscall.Munmap(memory))
}

func TestDLPackSharesMemory(t *testing.T) {
	c := newContext(t)
	source := ids(c, 1, 2)
	current, legacy := c.FromDLPack(must(c.ToDLPack(source))), c.FromLegacyDLPack(must(c.ToLegacyDLPack(source)))
	queued := c.FromDLPack(must(c.ToDLPackAsync(source, nil)))
	queuedLegacy := c.FromLegacyDLPack(must(c.ToLegacyDLPackAsync(source, nil)))
	check(t, c.Fill(source, 5))
	source.Close()
	holds(t, c, c.Add(current, legacy), 10, 10)
	holds(t, c, c.Add(queued, queuedLegacy), 10, 10)
}

func TestOnlyViewsShareMemory(t *testing.T) {
	c := newContext(t)
	table := newTable(c)
	archive := must(strewn.NewArchive(c, map[string]*strewn.Tensor{"table": table}))
	for _, own := range list(
		c.Copy(table), c.Cast(table, strewn.F32), c.Transfer(table), c.Concat(list(table), 0), c.Dropout(table, 0),
		c.Take(table, strewn.Scalar(c, 0), 0), archive.Tensor(c, "table"),
	) {
		check(t, c.Fill(own, 0))
	}
	must(strewn.Values[float32](c, table))[0], table.Shape()[0] = 0, 0
	holds(t, c, c.Add(table, archive.Tensor(c, "table")), 2, 4, 6, 8, 10, 12, 14, 16)
	for i, view := range list(c.Reshape(table, -1), c.Transpose(table), c.Slice(table, 0, 0, 4, 1), c.Split(table, 0, 4)[0], c.Detach(table)) {
		check(t, c.Fill(view, float64(i)))
		holds(t, c, c.Mean(table, nil), float64(i))
	}
}
