import { renderChart } from "../widgets/chart.js";

export const scores = () => ({ widgets: { chart: renderChart } });
