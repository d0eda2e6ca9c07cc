"""The class page: decodes students' class codes and reports their results and preferences."""
