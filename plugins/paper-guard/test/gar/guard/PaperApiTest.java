package gar.guard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.AccessFlags;
import java.lang.classfile.Annotation;
import java.lang.classfile.AnnotationElement;
import java.lang.classfile.AnnotationValue;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.InterfaceMethodRefEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.Utf8Entry;
import java.lang.reflect.AccessFlag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** Proves from the built jars that GARGuard and the canary will link against Paper, whose API is in members.tsv. */
class PaperApiTest {
    private static final Path BUILD = Path.of(System.getProperty("gar.build"));
    private static final Pattern API_CLASS = Pattern.compile("org/bukkit/[\\w/$]+");
    private static final String NONE = "-";

    /**
     * A line of members.tsv. A class's own row has no modifiers, member or descriptor. A last column, which is
     * not read here, has a caveat for a member that some Paper from 1.21.4 to 26.2 lacks or means to remove.
     */
    private record Row(String owner, String kind, String modifiers, String member, String descriptor) {}

    private final List<Row> paper;
    private final Map<String, ClassModel> declarations = classes(BUILD.resolve("obj/paper-api.jar"));
    private final Map<String, ClassModel> shipped = classes(BUILD.resolve("GARGuard.jar"));

    PaperApiTest() throws IOException {
        paper = Files.readAllLines(Path.of("plugins/paper-api/members.tsv")).stream().skip(1)
                .map(line -> line.split("\t")).map(f -> new Row(f[0], f[1], f[2], f[3], f[4])).toList();
        shipped.putAll(classes(BUILD.resolve("canary/broken.jar")));
        // A call to one of Object's or Enum's methods may name an API type as its owner.
        for (String name : List.of("Object", "Enum")) {
            try (InputStream in = Object.class.getResourceAsStream(name + ".class")) {
                declarations.put("java/lang/" + name, ClassFile.of().parse(in.readAllBytes()));
            }
        }
    }

    @Test
    void ourDeclarationsMatchEveryRow() {
        List<Row> undeclared = new ArrayList<>(paper);
        declarations.values().forEach(type -> undeclared.removeAll(rows(type)));
        assertEquals(List.of(), undeclared);
    }

    @Test
    void shippedPluginsUseOnlyWhatPaperHas() {
        assertEquals(Set.of(), unknownToPaper(paper));
    }

    @Test
    void theCheckNoticesEachKindOfUse() {
        for (String member : List.of("getTPS", "getServer", "<init>", "KICK_OTHER", "priority", "MONITOR", "onDisable", NONE)) {
            Set<String> unknown = unknownToPaper(paper.stream().filter(row -> !row.member().equals(member)).toList());
            assertTrue(unknown.stream().anyMatch(use -> use.contains(" " + member + " ")), member + " in " + unknown);
        }
    }

    @Test
    void shippedPluginsHoldOnlyTheirOwnClassesAndRunOnJava21() {
        shipped.forEach((name, type) -> {
            assertTrue(name.matches("gar/(guard|canary)/.*"), name);
            assertEquals(ClassFile.JAVA_21_VERSION, type.majorVersion(), name);
        });
    }

    private Set<String> unknownToPaper(List<Row> known) {
        return shipped.values().stream().flatMap(type -> uses(type).stream()).filter(use -> !known.contains(use))
                .map(use -> String.join(" ", use.owner(), use.kind(), use.member(), use.descriptor()))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns the rows that Paper must have for type to link, and for its overrides to be called. */
    private List<Row> uses(ClassModel type) {
        List<Row> uses = new ArrayList<>();
        for (PoolEntry entry : type.constantPool()) {
            if (entry instanceof Utf8Entry text) {
                API_CLASS.matcher(text.stringValue()).results().forEach(name -> uses.add(resolve(name.group(), NONE, NONE).orElseThrow()));
            } else if (entry instanceof MemberRefEntry ref) {
                String owner = ref.owner().asInternalName();
                Optional<Row> row = resolve(owner, ref.name().stringValue(), ref.type().stringValue());
                if (API_CLASS.matcher(owner).matches()) {
                    assertTrue(row.isPresent(), ref + " is not declared");
                    assertEquals(declarations.get(owner).flags().has(AccessFlag.INTERFACE), ref instanceof InterfaceMethodRefEntry, ref::toString);
                }
                row.ifPresent(uses::add);
            }
        }
        type.methods().forEach(method -> {
            supertypes(type).forEach(parent ->
                    resolve(parent, method.methodName().stringValue(), method.methodType().stringValue()).ifPresent(uses::add));
            method.findAttribute(Attributes.runtimeVisibleAnnotations())
                    .ifPresent(found -> found.annotations().forEach(annotation -> uses.addAll(uses(annotation))));
        });
        return uses.stream().filter(row -> API_CLASS.matcher(row.owner()).matches()).toList();
    }

    private List<Row> uses(Annotation annotation) {
        List<Row> uses = new ArrayList<>();
        for (AnnotationElement element : annotation.elements()) {
            var constant = (AnnotationValue.OfEnum) element.value();
            String descriptor = constant.className().stringValue();
            uses.add(resolve(internalName(annotation.className()), element.name().stringValue(), "()" + descriptor).orElseThrow());
            uses.add(resolve(internalName(constant.className()), constant.constantName().stringValue(), descriptor).orElseThrow());
        }
        return uses;
    }

    /** Finds a member as the JVM does, in owner and then above it. */
    private Optional<Row> resolve(String owner, String member, String descriptor) {
        ClassModel type = shipped.getOrDefault(owner, declarations.get(owner));
        if (type == null) {
            return Optional.empty();
        }
        return rows(type).stream().filter(row -> row.member().equals(member) && row.descriptor().equals(descriptor)).findFirst()
                .or(() -> supertypes(type).flatMap(parent -> resolve(parent, member, descriptor).stream()).findFirst());
    }

    private static Stream<String> supertypes(ClassModel type) {
        return Stream.concat(type.superclass().stream(), type.interfaces().stream()).map(parent -> parent.asInternalName());
    }

    private static List<Row> rows(ClassModel type) {
        String owner = type.thisClass().asInternalName();
        String kind = Stream.of(AccessFlag.ANNOTATION, AccessFlag.INTERFACE, AccessFlag.ENUM)
                .filter(type.flags()::has).map(PaperApiTest::word).findFirst().orElse("class");
        List<Row> rows = new ArrayList<>(List.of(new Row(owner, kind, NONE, NONE, NONE)));
        type.fields().forEach(f -> rows.add(new Row(owner, kind, modifiers(f.flags()), f.fieldName().stringValue(), f.fieldType().stringValue())));
        type.methods().forEach(m -> rows.add(new Row(owner, kind, modifiers(m.flags()), m.methodName().stringValue(), m.methodType().stringValue())));
        return rows;
    }

    private static String modifiers(AccessFlags flags) {
        List<String> words = Stream.of(AccessFlag.PRIVATE, AccessFlag.PROTECTED, AccessFlag.STATIC, AccessFlag.FINAL)
                .filter(flags::has).map(PaperApiTest::word).toList();
        return words.isEmpty() ? NONE : String.join(" ", words);
    }

    private static String word(AccessFlag flag) {
        return flag.name().toLowerCase(Locale.ROOT);
    }

    private static String internalName(Utf8Entry descriptor) {
        return descriptor.stringValue().substring(1, descriptor.length() - 1);
    }

    private static Map<String, ClassModel> classes(Path jar) throws IOException {
        Map<String, ClassModel> classes = new HashMap<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (entry.getName().endsWith(".class")) {
                    ClassModel type = ClassFile.of().parse(zip.getInputStream(entry).readAllBytes());
                    classes.put(type.thisClass().asInternalName(), type);
                }
            }
        }
        return classes;
    }
}
