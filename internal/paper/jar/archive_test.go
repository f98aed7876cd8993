package jar

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// withEntries returns a plugin's jar that has n further, empty entries.
func withEntries(n int) []byte {
	return zipWith(func(w *zip.Writer) {
		must(io.WriteString(must(w.Create(bukkitFormat)), minimal))
		must(io.WriteString(must(w.Create("a/B.class")), java21))
		for i := range n {
			must(w.CreateRaw(&zip.FileHeader{Name: fmt.Sprintf("%x", i)}))
		}
	})
}

// signedJar returns a jar with this manifest, and a signature of the other.
func signedJar(manifest, signed string) []byte {
	sum := sha256.Sum256([]byte(signed))
	digest := base64.StdEncoding.EncodeToString(sum[:])
	return zipOf(bukkitFormat, minimal, "a/B.class", java21, manifestName, manifest+"Name: a/B.class\r\n\r\n", "META-INF/LIB.RSA", "",
		"META-INF/LIB.SF", "Signature-Version: 1.0\r\nSHA-256-Digest-Manifest-Main-Attributes: "+digest[:29]+"\r\n "+digest[29:]+"\r\n")
}

const someManifest = "Manifest-Version: 1.0\r\n\r\n"

func TestJarsAreReadHoweverTheyWereBuilt(t *testing.T) {
	for name, jar := range map[string][]byte{
		"zip64":               withEntries(70_000),
		"after a script":      slices.Concat([]byte("#!/bin/sh\nexit\n"), bukkitJar(minimal)),
		"with bytes appended": append(bukkitJar(minimal), "watermark"...),
		"signed":              signedJar(someManifest, someManifest),
		"shaded":              zipOf("a/", "", "a/", "", "lib/plugin.yml", "[", "lib/New.class", java25, "lib.jar", "", bukkitFormat, minimal, "a/B.class", java21),
	} {
		if d, err := inspectBytes(jar); err != nil || d.JavaRelease != 21 {
			t.Errorf("%s: %+v, %v", name, d, err)
		}
	}
}

func TestSignatureOfAShadedLibraryIsRefused(t *testing.T) {
	_, err := inspectBytes(signedJar(someManifest, "Manifest-Version: 1.0\r\nBundle-Name: lib\r\n\r\n"))
	if err == nil || !strings.Contains(err.Error(), `"META-INF/LIB.SF" is of another jar`) {
		t.Errorf("error = %v", err)
	}
}

func TestLoaderAndBootstrapperCountTowardTheJavaRelease(t *testing.T) {
	for _, key := range []string{"loader", "bootstrapper"} {
		if d, err := inspectBytes(zipOf(paperFormat, complete+key+": a.C", "a/B.class", java21, "a/C.class", java25)); d.JavaRelease != 25 {
			t.Errorf("%s: %+v, %v", key, d, err)
		}
	}
}

// All that is allocated is counted, freed or not, so this bounds the work too.
func TestBombsAreRefusedWithinAMemoryCap(t *testing.T) {
	const limit = 64 << 20
	doubling := func(format string) []byte {
		text := minimal + "a0: &a0 {x: y}\n"
		for i := range 24 {
			text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i+1, i)
		}
		return bukkitJar(text)
	}
	for name, jar := range map[string][]byte{
		"a million entries": withEntries(1_000_000),
		"a descriptor of 256 MiB": zipWith(func(w *zip.Writer) {
			entry, spaces := must(w.Create(bukkitFormat)), bytes.Repeat([]byte(" "), 1<<20)
			for range 256 {
				must(entry.Write(spaces))
			}
		}),
		"entries that add up": zipWith(func(w *zip.Writer) {
			for i := range 1000 {
				must(w.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i), UncompressedSize64: 1 << 30}))
			}
		}),
		"aliases":          doubling("[*a%[2]d, *a%[2]d]"),
		"merges":           doubling("{<<: [*a%[2]d, *a%[2]d]}"),
		"keys":             doubling("{*a%[2]d : *a%[2]d}"),
		"a long alias":     bukkitJar(minimal + "a: &a " + strings.Repeat("x", 500_000) + "\nb: [" + strings.Repeat("*a,", 50_000) + "]"),
		"depth":            bukkitJar(minimal + "a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)),
		"endless depth":    bukkitJar(minimal + "a:\n" + strings.Repeat("- ", 50_000)),
		"comments":         bukkitJar(minimal + strings.Repeat("#\n\n", 300_000) + "depend: x"),
		"tabs":             paperJar(complete + strings.Repeat("\t\n", 500_000) + "author: {}"),
		"tabs in text":     bukkitJar(minimal + "depend: " + strings.Repeat("x\t", 500_000)),
		"breadth":          bukkitJar(minimal + "a: [" + strings.Repeat("x,", 500_000) + "]"),
		"breadth, in full": bukkitJar(minimal + "# \t\ndepend: {" + strings.Repeat("x,", 59_000) + "}"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := inspectBytes(jar)
		runtime.ReadMemStats(&after)
		allocated := after.TotalAlloc - before.TotalAlloc
		t.Logf("%s: %d MiB: %v", name, allocated>>20, err)
		if err == nil || allocated > limit {
			t.Errorf("%s: allocated %d MiB, error %v", name, allocated>>20, err)
		}
	}
}

func TestDamageNeverMakesAnotherPlugin(t *testing.T) {
	whole := bukkitJar(minimal)
	rapid.Check(t, func(t *rapid.T) {
		jar := slices.Clone(whole)
		for range rapid.IntRange(1, 3).Draw(t, "flaws") {
			jar[rapid.IntRange(0, len(jar)-1).Draw(t, "offset")] = rapid.Byte().Draw(t, "byte")
		}
		d, err := inspectBytes(jar[:len(jar)-rapid.SampledFrom([]int{0, 0, 0, 1, 30}).Draw(t, "cut")])
		assertSafe(t, d, err)
		if err == nil && (d.Name != "Homes" || d.Version != "1" || d.Main != "a.B") {
			t.Fatalf("read as %+v", d)
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	for _, entries := range []int{100, 50_000} {
		jar := withEntries(entries)
		b.Run(fmt.Sprint(entries, " entries"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(inspectBytes(jar))
			}
		})
	}
}
