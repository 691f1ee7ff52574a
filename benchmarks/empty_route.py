"""The yardstick: a FastAPI route that does nothing."""

from fastapi import FastAPI

app = FastAPI()


@app.post("/")
async def nothing():
    return {}
