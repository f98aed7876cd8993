package org.bukkit.event.player;

import org.bukkit.event.Event;

/** Fires off the main thread for each login, which goes ahead if the result ends as ALLOWED. */
public class AsyncPlayerPreLoginEvent extends Event {
    public enum Result {
        ALLOWED,
        KICK_OTHER
    }

    private Result result = Result.ALLOWED;
    private String message = "";

    /** Stand-in only. */
    public AsyncPlayerPreLoginEvent() {}

    public Result getLoginResult() {
        return result;
    }

    /** Stand-in only. */
    public String getKickMessage() {
        return message;
    }

    public void allow() {
        result = Result.ALLOWED;
        message = "";
    }

    public void disallow(Result result, String message) {
        this.result = result;
        this.message = message;
    }
}
