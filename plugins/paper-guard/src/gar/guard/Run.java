package gar.guard;

/** Names one run of the server in one boot of the kernel. An ID that was not given is empty. */
record Run(String bootId, String runId) {}
