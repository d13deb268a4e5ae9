/* Takes the place of the preloaded library, so that a test's copies can differ and tell of it. */
extern const int idle_mirror_is_loaded;
const int idle_mirror_is_loaded = 1;
