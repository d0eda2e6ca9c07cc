"""The policy page in a browser."""

import pytest
from playwright.sync_api import expect
from support.page_actions import click_buttons, open_panels, read_value, wait_until_idle
from support.sections import get_view


@pytest.mark.slow
def test_training_pauses_and_converges(open_page):
    page = open_page("policy.html")
    initial_kl = read_value(page, "best-kl")
    page.get_by_test_id("leash").press("ArrowRight")
    assert read_value(page, "best-kl") > initial_kl
    page.get_by_test_id("ppo-train").press("Enter")
    expect(page.get_by_test_id("ppo-status")).to_have_text("Training…")
    page.get_by_test_id("ppo-train").press("Enter")
    expect(wait_until_idle(page).get_by_test_id("ppo-status")).to_have_text("Paused.")
    paused_reward = read_value(page, "ppo-reward")
    page.reload()
    assert read_value(page, "ppo-reward") == paused_reward
    expect(page.get_by_test_id("ppo-status")).to_have_text("Paused.")

    # Terminate the worker, then train all three methods at once, so that they share redraws.
    open_panels(page, "more-grpo", "more-dpo")
    page.workers[0].evaluate("setTimeout(close)")
    click_buttons(page, "ppo-train", "grpo-train", "dpo-train")
    expect(page.locator("html")).to_have_attribute("data-state", "loading")
    controls = {"ppo-run": 1, "leash": page.get_by_test_id("leash").input_value()}
    uninterrupted_reward = get_view("policy.training.ppo", controls=controls)["reward"]["value"]
    open_panels(page, "best-of-n")
    assert read_value(page, "ppo-reward") == pytest.approx(uninterrupted_reward, abs=1e-9)
    for method in ("ppo", "grpo", "dpo"):
        assert read_value(page, f"{method}-status") > 0.9
    page.get_by_label("Trips (n)").fill("3")
    assert read_value(page, "best-of-n-kl") < 1.21  # the bound for n = 8
    page.get_by_label("Trips (n)").fill("4")
    assert 1 < read_value(page, "best-of-n-kl") < 1.83  # the bound for n = 16
    expect(page.locator(".frontier .legend > span")).to_have_count(5)


def test_reward_hacking_and_repair(open_page):
    page = open_page("policy.html")
    page.get_by_label("Better, then worse").check()
    true_rewards = []
    for slider_index in ("0", "7", "18"):
        page.get_by_test_id("gap-leash").fill(slider_index)
        true_rewards.append(read_value(page, "gap-true"))
    assert true_rewards[1] - 2 > true_rewards[0] > true_rewards[2]
    open_panels(page, "more-hacker")
    click_buttons(page, "hacker-train", "repair-hacks")
    assert min(read_value(page, "hacker-squeezes"), read_value(page, "repaired-takes")) > 0.95
    click_buttons(page, "repair-reference")
    assert read_value(page, "repaired-true") > true_rewards[1]


def test_answers_and_settings_persist_across_pages(open_page):
    page = open_page("?room=hall&id=7b")
    click_buttons(page, "choose-a", "choose-b")
    for _ in range(3):
        page.locator("a.next-page").click()
    expect(wait_until_idle(page).get_by_test_id("reward-source")).to_contain_text("your 2 answers")
    assert page.url.endswith("policy.html?room=hall&id=7b")
