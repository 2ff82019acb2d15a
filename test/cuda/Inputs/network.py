"""Trains a small network for a few steps, and prints the exact losses."""
import torch

torch.manual_seed(1)
torch.backends.cudnn.deterministic = True
layers = torch.nn.Sequential(
    torch.nn.Conv2d(3, 8, 3),
    torch.nn.BatchNorm2d(8),
    torch.nn.ReLU(),
    torch.nn.MaxPool2d(2),
    torch.nn.Flatten(),
    torch.nn.Linear(8 * 7 * 7, 64),
    torch.nn.LayerNorm(64),
    torch.nn.Dropout(0.1),
    torch.nn.Linear(64, 10),
).cuda()
optimizer = torch.optim.Adam(layers.parameters())
images = torch.randn(32, 3, 16, 16, device="cuda")
labels = torch.randint(10, (32,), device="cuda")
for _ in range(3):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(layers(images), labels)
    loss.backward()
    optimizer.step()
    print(loss.item().hex())
half = torch.randn(512, 512, device="cuda", dtype=torch.bfloat16)
print((half @ half).float().sort().values.sum().item().hex())
