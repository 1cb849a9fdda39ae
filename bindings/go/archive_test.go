package strewn_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"path/filepath"
	"testing"

	"strewn"
)

func TestEachFormatIsSavedLoadedAndMapped(t *testing.T) {
	c := newContext(t)
	archive := must(strewn.NewArchive(c, map[string]*strewn.Tensor{"arr_0": newTable(c)}))
	formats := map[string]strewn.Format{"é.safetensors": strewn.FormatSafetensors, "a b.npy": strewn.FormatNpy, "A.NPZ": strewn.FormatNpz}
	for name, format := range formats {
		path := filepath.Join(t.TempDir(), name)
		check(t, archive.Save(c, path))
		loaded, mapped := must(strewn.LoadArchive(c, path)), must(strewn.MapArchive(c, path))
		equal(t, loaded.SourceFormat(), format)
		holds(t, c, loaded.Tensor(c, "arr_0"), 1, 2, 3, 4, 5, 6, 7, 8)
		table := mapped.Tensor(c, "arr_0")
		mapped.Close()
		equal(t, table.IsReadOnly(), true)
		holds(t, c, table, 1, 2, 3, 4, 5, 6, 7, 8)
	}
}

func TestAnArchiveListsItsNamesAndMetadata(t *testing.T) {
	c := newContext(t)
	archive := must(strewn.NewArchive(c, map[string]*strewn.Tensor{"b": ids(c, 1), "a": ids(c, 2)}))
	check(t, archive.SetMetadata(c, "città", ""))
	fails(t, archive.SetMetadata(c, "key", "cut\x00short"), strewn.ErrArgument)
	fails(t, archive.Tensor(c, "c").Err(), strewn.ErrNotFound)
	equal(t, archive.Names(), []string{"a", "b"})
	equal(t, archive.Metadata(), map[string]string{"città": ""})
}

func TestAnUnreadableMemberIsNamed(t *testing.T) {
	c := newContext(t)
	good := must(must(strewn.NewArchive(c, map[string]*strewn.Tensor{"any": ids(c, 5)})).SaveBytes(c, strewn.FormatNpy))
	var file bytes.Buffer
	npz := zip.NewWriter(&file)
	must(must(npz.Create("good.npy")).Write(good))
	must(must(npz.Create("bad.npy")).Write(good[:20]))
	check(t, npz.Close())
	archive := must(strewn.LoadArchiveBytes(c, file.Bytes()))
	holds(t, c, archive.Tensor(c, "good"), 5)
	equal(t, len(archive.Unreadable()), 1)
	equal(t, archive.Unreadable()["bad"] != "", true)
}

func TestMissingAndDamagedFilesAreToldApart(t *testing.T) {
	c := newContext(t)
	missing := filepath.Join(t.TempDir(), "missing")
	for _, err := range []error{
		errorOf(strewn.LoadArchive(c, missing)), errorOf(strewn.MapArchive(c, missing)),
		errorOf(strewn.LoadGraph(c, missing)), errorOf(strewn.MapGraph(c, missing)),
	} {
		fails(t, err, strewn.ErrIO)
		fails(t, err, fs.ErrNotExist)
	}
	for _, file := range [][]byte{nil, []byte("plain text")} {
		fails(t, errorOf(strewn.LoadArchiveBytes(c, file)), strewn.ErrFormat)
		fails(t, errorOf(strewn.LoadGraphBytes(c, file)), strewn.ErrFormat)
	}
}
