package gar.standin;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Loads one plugin's classes, lends them to other plugins, and holds its jar open until closed. */
final class PluginClassLoader extends URLClassLoader {
    private static final List<PluginClassLoader> OPEN = new CopyOnWriteArrayList<>();

    static {
        registerAsParallelCapable();
    }

    PluginClassLoader(Descriptor plugin) throws IOException {
        super(plugin.jar().getFileName().toString(), new URL[] {plugin.jar().toUri().toURL()}, PluginClassLoader.class.getClassLoader());
        OPEN.add(this);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (!holds(name)) {
            for (PluginClassLoader other : OPEN) {
                if (other.holds(name)) {
                    return other.loadClass(name);
                }
            }
        }
        return super.findClass(name);
    }

    @Override
    public void close() {
        OPEN.remove(this);
        try {
            super.close();
        } catch (IOException e) {
            Log.error("Error closing the classloader for '" + getName() + "'", e);
        }
    }

    private boolean holds(String className) {
        return findResource(className.replace('.', '/') + ".class") != null;
    }
}
