// The panel under the running order: the leader against par, and what is missing or in doubt.
import { createElement, setText } from "../replay/dom.js";
import { formatRaceTime } from "../replay/race_data.js";

function buildParTable(player) {
  const { race } = player;
  const rows = race.parCalls.map(({ label, t }) =>
    createElement("tr", {}, [label, " ", formatRaceTime(t), " "].map((text) => createElement("td", {}, text)))
  );
  player.subscribe(["textTime", "dataVersion"], ({ t }) => {
    race.parCalls.forEach((call, index) => {
      const leaderTime = call.toGo ? race.getTimeAtLeader(call.toGo) : race.winningTime ?? Infinity;
      const isPassed = race.leaderProgress.at(-1) >= -call.toGo && leaderTime <= t;
      const difference = leaderTime - call.t;
      const { cells } = rows[index];
      setText(cells[1], isPassed ? formatRaceTime(leaderTime) : "");
      setText(
        cells[3],
        isPassed ? `${Math.abs(difference).toFixed(2)} s ${difference < 0 ? "faster" : "slower"}` : "",
      );
    });
  });
  const headings = ["Call", "Leader", `Par (${race.parRaceCount} races)`, "Against par"];
  const header = createElement("tr", {}, headings.map((text) => createElement("th", { scope: "col" }, text)));
  return rows.length > 0 && createElement("table.live-par", {}, header, rows);
}

/** Return `[element, setNotices]`. */
export function buildNoticeList() {
  const list = createElement("ul.live-notices");
  const setNotices = (notices) => {
    if (list.textContent === notices.join("")) return;
    list.replaceChildren(...notices.map((notice) => createElement("li", {}, notice)));
  };
  return [list, setNotices];
}

export function buildLivePanel(player, noticeList) {
  return createElement("section.live-panel", {}, noticeList, buildParTable(player));
}

export function buildLiveButton(player) {
  const button = createElement("button.live-button", { onclick: () => player.returnToLive() });
  player.subscribe(["isFollowing", "dataVersion"], ({ isFollowing }) => {
    button.hidden = player.race.isFinished;
    button.ariaPressed = isFollowing;
    setText(button, isFollowing ? "Live" : "Return to live");
  });
  return button;
}
