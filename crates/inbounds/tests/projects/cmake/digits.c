int digit_sum(int number) { return number < 10 ? number : number % 10 + digit_sum(number / 10); }
