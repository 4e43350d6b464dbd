#define SIZE 8

static int columns[SIZE];

static _Bool is_safe(int row, int column) {
  for (int earlier = 0; earlier < row; earlier++) {
    int other = columns[earlier], distance = row - earlier;
    if (other == column || other + distance == column || other - distance == column) return 0;
  }
  return 1;
}

static int place(int row) {
  if (row == SIZE) return 1;
  int count = 0;
  for (int column = 0; column < SIZE; column++) {
    if (is_safe(row, column)) {
      columns[row] = column;
      count += place(row + 1);
    }
  }
  return count;
}

int run(void) { return place(0); }
