"""stacks.py COUNT: prints that many distinct folded stacks, as deep and recursive as a compiler's."""
import random
import sys

count = int(sys.argv[1])
generator = random.Random(1)
names = [f"space{i % 40}::function_{i}" for i in range(max(count // 10, 20))]
callees = {name: generator.choices(names, k=generator.randint(3, 12)) for name in names}
stacks = [["app", "main", names[0]]]
seen = set()
while len(seen) < count:
    stack = generator.choice(stacks)
    stack = stack[:max(3, min(len(stack) - generator.randint(0, 3), 100))]
    for _ in range(generator.randint(1, 8)):
        stack.append(generator.choice(stack[2:] if generator.random() < 0.1 else callees[stack[-1]]))
    line = ";".join(stack)
    if line not in seen:
        seen.add(line)
        stacks.append(stack)
        print(line, int(generator.paretovariate(1.5)))
