import { renderChart } from "../widgets/chart.js";
import { renderRoom } from "../widgets/room.js";

export const policy = () => ({ widgets: { room: renderRoom, chart: renderChart } });
