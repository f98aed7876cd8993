package gar.standin;

import java.util.ArrayList;
import java.util.List;

/** Sorts plugins so that each follows those it asked to follow. */
final class LoadOrder {
    private final List<Descriptor> all;
    private final List<Descriptor> visiting = new ArrayList<>();
    private final List<Descriptor> sorted = new ArrayList<>();

    private LoadOrder(List<Descriptor> all) {
        this.all = all;
    }

    /** Returns the plugins in order, or throws IllegalStateException if their wishes form a cycle. */
    static List<Descriptor> of(List<Descriptor> plugins) {
        LoadOrder order = new LoadOrder(plugins);
        plugins.forEach(order::visit);
        return order.sorted;
    }

    private void visit(Descriptor plugin) {
        if (sorted.contains(plugin)) {
            return;
        }
        if (visiting.contains(plugin)) {
            Log.error("[SimpleProviderStorage] Circular plugin loading detected!");
            throw new IllegalStateException("Circular plugin loading from " + visiting.stream().map(Descriptor::name).toList());
        }
        visiting.add(plugin);
        for (Descriptor other : all) {
            boolean first = plugin.after().stream().anyMatch(other::answersTo) || other.before().stream().anyMatch(plugin::answersTo);
            if (first && other != plugin) {
                visit(other);
            }
        }
        visiting.removeLast();
        sorted.add(plugin);
    }
}
