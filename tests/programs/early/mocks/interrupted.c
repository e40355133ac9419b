// A library that calls back twice within its dlopen: while it is relocated, and from its
// constructor.
extern void (*mock_callback)(void);

static void (*resolve(void))(void) {
  mock_callback();
  return mock_callback;
}

__attribute__((visibility("hidden"), ifunc("resolve"))) void call_back(void);

__attribute__((constructor)) static void construct(void) { call_back(); }
