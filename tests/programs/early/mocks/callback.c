// Holds the function that interrupted.c calls, which must be set before that library is loaded.
void (*mock_callback)(void);

int mock_set_callback(void (*function)(void)) {
  mock_callback = function;
  return 0;
}
