package org.bukkit.event;

/** Handlers run in this order, and within one priority in the order of registration. */
public enum EventPriority {
    LOWEST,
    LOW,
    NORMAL,
    HIGH,
    HIGHEST,
    MONITOR
}
