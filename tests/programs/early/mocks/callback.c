// Holds the function that interrupted.c calls, since that library cannot be told before it is
// loaded.
void (*mock_callback)(void);

int mock_set_callback(void (*function)(void)) {
  mock_callback = function;
  return 0;
}
