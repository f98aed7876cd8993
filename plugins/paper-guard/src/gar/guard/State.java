package gar.guard;

/** Where the server is in its life. It only ever moves down this list. */
enum State {
    STARTING,
    READY,
    STOPPING
}
