package org.bukkit;

public interface World {
    Difficulty getDifficulty();

    /** The names of the game rules, which are in camel case before 1.21.11 and in snake case since. */
    String[] getGameRules();

    /**
     * Paper marks this for removal since 1.21.11, as it does every way to list GameRule objects that
     * 1.21.4 has too.
     */
    String getGameRuleValue(String rule);
}
