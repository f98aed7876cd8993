package serverlog

import "strings"

// platformPackages hold Java, the server and the libraries that it bundles.
var platformPackages = []string{
	"java.", "javax.", "jdk.", "sun.", "com.sun.",
	"net.minecraft.", "com.mojang.", "org.bukkit.", "org.spigotmc.",
	"io.papermc.", "com.destroystokyo.", "ca.spottedleaf.", "co.aikar.timings.",
	"com.google.", "com.mysql.", "io.netty.", "it.unimi.", "net.kyori.",
	"com.velocitypowered.", "org.purpurmc.", "gg.pufferfish.",
	"org.apache.", "org.eclipse.", "org.slf4j.", "org.spongepowered.", "org.sqlite.", "org.yaml.",
}

func isPlatformClass(name string) bool { return hasPrefix(name, platformPackages...) }

// A frame is one line of a stack trace:
//
//	at loader.jar//com.example.Homes.save(Homes.java:12) ~[source.jar:?]
type frame struct {
	method   string // with its class
	location string
	// loader is the jar that Paper named the class loader after, which it does
	// only for plugins. source is the jar of the class, which may be a library.
	loader, source string
}

// parseFrame reads a frame. Thread dumps leave out the "at".
func parseFrame(text string) (f frame, ok bool) {
	call, rest, _ := strings.Cut(strings.TrimPrefix(text, "at "), "(")
	if jar, method, ok := strings.Cut(call, ".jar/"); ok {
		f.loader, call = jar+".jar", method
	}
	// A hidden class has its address after a slash; a module comes before one.
	call = strings.Replace(call, "/0x", "$0x", 1)
	f.method = call[strings.LastIndexByte(call, '/')+1:]
	f.location, rest, ok = strings.Cut(rest, ")")
	if !ok || !strings.Contains(f.method, ".") || strings.ContainsAny(call, " :") ||
		rest != "" && !hasPrefix(rest, " ~[", " [") {
		return frame{}, false
	}
	if jar, _, ok := strings.Cut(strings.TrimLeft(rest, " ~["), ".jar:"); ok {
		f.source = jar + ".jar"
	}
	return f, true
}

func (f frame) isPlatform() bool { return f.loader == "" && isPlatformClass(f.method) }

func (f frame) String() string { return f.method + "(" + f.location + ")" }
