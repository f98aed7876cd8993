package gar.standin;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.bukkit.event.Event;
import org.bukkit.event.EventHandler;
import org.bukkit.event.EventPriority;
import org.bukkit.event.Listener;
import org.bukkit.plugin.Plugin;

/** Delivers events. It fails open, as Paper does: a handler that throws or is disabled is passed over. */
final class Events {
    private record Handler(Plugin plugin, Listener listener, Method method, EventPriority priority) {}

    private final List<Handler> handlers = new CopyOnWriteArrayList<>();

    void register(Listener listener, Plugin plugin) {
        for (Method method : listener.getClass().getDeclaredMethods()) {
            EventHandler annotation = method.getAnnotation(EventHandler.class);
            if (annotation != null && method.getParameterCount() == 1) {
                method.setAccessible(true);
                handlers.add(new Handler(plugin, listener, method, annotation.priority()));
            }
        }
    }

    void call(Event event) {
        for (Handler handler : handlers.stream().sorted(Comparator.comparing(Handler::priority)).toList()) {
            Plugin plugin = handler.plugin();
            if (plugin.isEnabled() && handler.method().getParameterTypes()[0].isInstance(event)) {
                try {
                    handler.method().invoke(handler.listener(), event);
                } catch (InvocationTargetException | IllegalAccessException e) {
                    Log.error("Could not pass event " + event.getClass().getSimpleName() + " to " + plugin.getName()
                            + " v" + plugin.getDescription().getVersion(), e.getCause());
                }
            }
        }
    }
}
