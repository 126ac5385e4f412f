import { defineConfig } from "vitest/config";

// These suites need programs beyond Node and git; docs/development.md says which.
const slowSuites = ["editor", "torch", "tools"];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: slowSuites.map((name) => `test/${name}/**`),
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      ...slowSuites.map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`],
          testTimeout: 600_000,
          hookTimeout: 600_000,
          fileParallelism: false,
        },
      })),
    ],
  },
});
