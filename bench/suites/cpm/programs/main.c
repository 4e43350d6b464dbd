int run(void);
void print_character(char character);

static void print_number(unsigned number) {
  if (number >= 10) print_number(number / 10);
  print_character('0' + number % 10);
}

void main(void) { print_number(run()); }
