package org.bukkit.event.server;

import org.bukkit.event.Event;

/** Fires when every plugin has had its turn to enable, just before connections are read. */
public class ServerLoadEvent extends Event {
    /** Stand-in only. */
    public ServerLoadEvent() {}
}
