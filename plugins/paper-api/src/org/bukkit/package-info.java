/**
 * Our own declarations of the part of Paper's API that GARGuard and the test plugins use.
 *
 * <p>They are never shipped: GARGuard is only compiled against them, and the stand-in server runs
 * them. {@code members.tsv} lists what Paper really has. A member marked "stand-in only" is not
 * listed there, so GARGuard cannot use it and still pass its tests.
 */
package org.bukkit;
