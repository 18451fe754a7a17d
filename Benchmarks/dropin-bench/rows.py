"""What the SwiftCoroutine module adds to CoCore."""
from harness.model import Row, Table, Trial

TABLES: list[Table] = [
    Table(
        "The SwiftCoroutine module",
        "",
        [
            Row("dropin-pingpong", "ns", "A round trip on one serial `DispatchQueue`",
                Trial("dropin-bench", "queue-pingpong", 1),
                baseline=Trial("core-bench", "queue-pingpong", 1), baseline_name="with CoCore"),
        ],
    ),
]
